package fake

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// in returns the scenario with its timers in a mode: light or exact.
func (s scenario) in(mode string) scenario {
	s.env = slices.Concat(s.env, []string{"GPULOG_MODE=" + mode})
	return s
}

// light runs the scenario under light timers, and checks that they stayed light and met no trouble.
func (s scenario) light(t *testing.T, flags ...string) result {
	t.Helper()
	r := s.in("light").run(t, flags...)
	r.undisturbed(t)
	testkit.Equal(t, "the timers are light", r.Light, 1)
	return r
}

// inBothModes runs a test under light timers and under exact ones.
func inBothModes(t *testing.T, test func(t *testing.T, mode string)) {
	each(t, map[string]string{"light": "light", "exact": "exact"}, test)
}

// label names work as metrics do: by its kernel or its direction. All graphs are "graph".
func label(p *gpulog.Process, w gpulog.Work) string {
	switch w.Kind {
	case gpulog.Copy:
		return w.Direction.String()
	case gpulog.Graph:
		return "graph"
	default:
		return p.Name(w.Name)
	}
}

// sumBy adds up a figure of one process's work by label, and leaves out sums of 0 and the nodes of graphs.
func (r result) sumBy(figure func(gpulog.Work) int64) map[string]int64 {
	sums := map[string]int64{}
	for _, w := range r.Work {
		if value := figure(w); value != 0 && w.Flags&gpulog.SampledNode == 0 {
			sums[label(r.Process, w)] += value
		}
	}
	return sums
}

func (r result) launches() map[string]int64 {
	return r.sumBy(func(w gpulog.Work) int64 { return int64(w.Count) })
}

func (r result) untimed() map[string]int64 {
	return r.sumBy(func(w gpulog.Work) int64 { return int64(w.UntimedLaunches()) })
}

func (r result) bytes() map[string]int64 {
	return r.sumBy(func(w gpulog.Work) int64 { return int64(w.Bytes) })
}

func (r result) nanoseconds() map[string]int64 {
	return r.sumBy(func(w gpulog.Work) int64 { return w.Duration() })
}

// samples returns the samples with a label, in the order of their starts.
func (r result) samples(name string) []gpulog.Sample {
	other := func(s gpulog.Sample) bool { return label(r.Process, s.Work) != name }
	samples := slices.DeleteFunc(slices.Clone(r.Samples), other)
	slices.SortFunc(samples, func(a, b gpulog.Sample) int { return int(a.Work.Start - b.Work.Start) })
	return samples
}

// estimated checks the time of the work with a label, to within a share of the truth. A real GPU gives other processes
// their turns, and one turn in a sample counts as often as the sample's weight, so there it may be much longer.
func (r result) estimated(t *testing.T, name string, truth time.Duration, share float64) {
	t.Helper()
	got := time.Duration(r.nanoseconds()[name])
	ratio := got.Seconds() / truth.Seconds()
	summary := fmt.Sprintf("%s took %v by %d samples, which is %.3f of %v", name, got, len(r.samples(name)), ratio, truth)
	t.Log(summary)

	most := 1 + share
	if *onGPU && !*idleGPU {
		most = 50
	}
	if ratio < 1-share || ratio > most {
		t.Errorf("%s; want %.2f to %.2f", summary, 1-share, most)
	}
}

// eachAlone is each, but on a GPU the cases run one at a time, and before all parallel tests.
func eachAlone[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	if !*onGPU {
		each(t, cases, test)
		return
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

// parallelOnFakes keeps a test that compares times from sharing a real GPU with other tests.
func parallelOnFakes(t *testing.T) {
	if !*onGPU {
		t.Parallel()
	}
}
