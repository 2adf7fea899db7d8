package fake

import (
	"cmp"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// scenario is one run of a C program.
type scenario struct {
	program string // plain, if it is empty
	name    string
	args    []string
	script  string // for the fakes. A scenario that has one is skipped on a GPU.
	env     []string
}

// reports are the lines "NAME: NUMBER" that a scenario prints.
type reports map[string]int64

func parseReports(output string) reports {
	all := reports{}
	for line := range strings.Lines(output) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if value, err := strconv.ParseInt(text, 10, 64); err == nil {
			all[name] = value
		}
	}
	return all
}

// libraryPath returns the folders of the driver, NVML and CUPTI.
func libraryPath(t *testing.T) string {
	t.Helper()
	if !*onGPU {
		return filepath.Dir(built(t, driver)) + ":" + filepath.Dir(built(t, cupti13))
	}
	toolkit := cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda")
	folders, _ := filepath.Glob(filepath.Join(toolkit, "targets", "*", "lib"))
	folders = append(folders, filepath.Join(toolkit, "extras", "CUPTI", "lib64"), "/usr/local/nvidia/lib64")
	if inherited := os.Getenv("LD_LIBRARY_PATH"); inherited != "" {
		folders = slices.Insert(folders, 0, inherited)
	}
	return strings.Join(folders, ":")
}

func (s scenario) environment(t *testing.T) []string {
	t.Helper()
	if s.script != "" {
		fakesOnly(t)
	}
	env := []string{
		"LD_LIBRARY_PATH=" + libraryPath(t),
		"GPULOG_LIBRARY=" + e2e.Library(t),
		"FAKE_SCRIPT=" + s.script,
		"TSAN_OPTIONS=halt_on_error=1 atexit_sleep_ms=0",
	}
	return append(env, s.env...)
}

func (s scenario) command(t *testing.T) []string {
	t.Helper()
	command := append([]string{built(t, cmp.Or(s.program, plain)), s.name}, s.args...)
	if *sanitizer == "" {
		return command
	}
	// The sanitizers' fixed mappings can collide with a randomised address space.
	return append([]string{"setarch", "-R"}, command...)
}

// alone returns the scenario's command with nothing injected.
func (s scenario) alone(t *testing.T) *exec.Cmd {
	t.Helper()
	command := s.command(t)
	return testkit.Command(s.environment(t), command[0], command[1:]...)
}

// injected returns its command as a sidecar would run it, with the log in dir.
func (s scenario) injected(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	cmd := s.alone(t)
	cmd.Env = append(cmd.Env, "GPULOG_DIR="+dir, "CUDA_INJECTION64_PATH="+e2e.Library(t))
	return cmd
}

// result is what a scenario left under `gpu-exporter run`.
type result struct {
	e2e.Result
	reports reports
}

// try runs the scenario under `gpu-exporter run` with some flags.
func (s scenario) try(t *testing.T, flags ...string) result {
	t.Helper()
	r := e2e.Try(t, s.environment(t), slices.Concat(flags, []string{"--quiet", "--"}, s.command(t))...)
	return result{Result: r, reports: parseReports(r.Stdout)}
}

// run is try for a scenario that must succeed.
func (s scenario) run(t *testing.T, flags ...string) result {
	t.Helper()
	r := s.try(t, flags...)
	if r.Code != 0 {
		t.Fatalf("exit code %d", r.Code)
	}
	return r
}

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

// session is a scenario that runs beside `gpu-exporter serve`.
type session struct {
	*e2e.Exporter
	program *testkit.Process
	input   io.Writer
}

// serve starts an exporter with some flags, and then the scenario.
func (s scenario) serve(t *testing.T, flags ...string) session {
	t.Helper()
	if s.script != "" {
		fakesOnly(t)
	}
	exporter := e2e.Serve(t, nil, flags...)
	cmd := s.injected(t, exporter.Dir)
	input := testkit.Must(cmd.StdinPipe())(t)
	return session{Exporter: exporter, program: testkit.Start(t, cmd), input: input}
}

// answer lets a scenario go on that waits for the test.
func (s session) answer() { _, _ = io.WriteString(s.input, "\n") }

// finish waits until the scenario has succeeded and the exporter has read all of its log.
func (s session) finish(t *testing.T) reports {
	t.Helper()
	if code := s.program.Stop(0); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	testkit.Eventually(t, "the log to be drained", func() bool {
		logs, _ := filepath.Glob(filepath.Join(s.Dir, "*"+gpulog.Extension))
		return len(logs) == 0
	})
	s.AwaitSum(t, "gpu_workload_processes", 0)
	return parseReports(s.program.Out.String())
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

// each runs a test for each case, all in parallel.
func each[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}
