package fake

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// messages returns the lines that the library wrote to standard error.
func messages(stderr string) []string {
	var all []string
	for line := range strings.Lines(stderr) {
		if message, found := strings.CutPrefix(line, "gpulog: "); found {
			all = append(all, message)
		}
	}
	return all
}

// saidOnce checks that the library wrote one message, which has all of some parts.
func (r result) saidOnce(t *testing.T, parts ...string) {
	t.Helper()
	all := messages(r.Stderr)
	if len(all) != 1 {
		t.Fatalf("the library wrote %d messages, want one: %q", len(all), all)
	}
	testkit.Contains(t, all[0], parts...)
}

// undisturbed checks that the timers ran to a clean exit, with no loss and no message.
func (r result) undisturbed(t *testing.T) {
	t.Helper()
	testkit.Equal(t, "messages", messages(r.Stderr), nil)
	testkit.Equal(t, "capture", r.Capture, gpulog.Capturing)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean})
	testkit.Equal(t, "lost records", r.Lost(), 0)
}

// timed returns the number of a kernel's launches that have times.
func (r result) timed(kernel string) int {
	untimed := func(w gpulog.Work) bool { return w.Flags&gpulog.Untimed != 0 }
	return len(slices.DeleteFunc(r.Kernels(kernel), untimed))
}

// graphLaunches returns the launches of each graph, in the order in which the graphs were made.
func (r result) graphLaunches() []int {
	launches := map[uint32]int{}
	for _, w := range r.Work {
		if w.Kind == gpulog.Graph {
			launches[w.Graph] += int(w.Count)
		}
	}
	var counts []int
	for _, graph := range slices.Sorted(maps.Keys(launches)) {
		counts = append(counts, launches[graph])
	}
	return counts
}

// peaks returns the most MiB that the process held of a kind of memory, by device.
func (r result) peaks(kind gpulog.MemoryKind) map[uint8]uint64 {
	peaks := map[uint8]uint64{}
	for _, m := range r.Memory {
		if m.Kind == kind && m.Peak > 0 {
			peaks[m.Device] = max(peaks[m.Device], m.Peak>>20)
		}
	}
	return peaks
}

// only returns the one element of a slice.
func only[T any](t *testing.T, what string, all []T) T {
	t.Helper()
	if len(all) != 1 {
		t.Fatalf("%d of %s, want one: %+v", len(all), what, all)
	}
	return all[0]
}

// lasted checks a time on the device. The fake's are exact, but for rounding. A real GPU gives
// other processes their turns, which only makes work longer.
func lasted(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	shortest := want - 2*time.Nanosecond
	longest := want + 2*time.Nanosecond
	if *onGPU {
		shortest = want - want/50
		longest = want + time.Second/2
	}
	if got < shortest || got > longest {
		t.Errorf("%s lasted %v, want %v to %v", what, got, shortest, longest)
	}
}

func duration(seconds float64) time.Duration { return time.Duration(math.Round(seconds * 1e9)) }

// onWallClock checks that work is dated between a moment and now.
func onWallClock(t *testing.T, work []gpulog.Work, since time.Time) {
	t.Helper()
	for _, w := range work {
		if w.Start < since.UnixNano() || w.End > time.Now().UnixNano() {
			t.Fatalf("work from %v to %v is not within the run", time.Unix(0, w.Start), time.Unix(0, w.End))
		}
	}
}
