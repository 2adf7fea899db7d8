package commands

import (
	"math"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The recordings are from an H100: `test/gpu/run -test.run Loops -save DIR` makes them, and logs the figures here.
func TestRecordedLoops(t *testing.T) {
	for _, recorded := range []struct {
		name, mode string
		stepMillis float64 // by the program's own clock
		busyMillis float64 // of a step, by torch.profiler
	}{
		{"healthy", "light", 39.725, 19.085},
		{"starved", "light", 139.386, 18.637},
		{"starved", "exact", 139.600, 18.637},
		{"item", "light", 58.678, 29.055},
		{"decoding", "light", 12.506, 2.308},
		{"flax", "light", 1.276, 0},
		{"experts", "light", 29.331, 0},
		{"offloaded", "light", 11.925, 0},
	} {
		title := recorded.name + "-" + recorded.mode
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			c := e2e.LoopCases[slices.IndexFunc(e2e.LoopCases, func(c e2e.LoopCase) bool { return c.Name == recorded.name })]
			recording := testkit.Path("testdata", "loops", title+".gpulog.gz")
			answer := c.Check(t, testkit.Output(t, e2e.Command(t, nil, "dump", "--format", "summary", recording)))

			testkit.Near(t, "the step", answer.StepSeconds*1e3, recorded.stepMillis, e2e.StepTolerance)
			idle := 1 - recorded.busyMillis/recorded.stepMillis
			if recorded.busyMillis > 0 && math.Abs(answer.IdleShare-idle) > 0.05 {
				t.Errorf("idle for %.2f of the time, and %.2f by the profiler", answer.IdleShare, idle)
			}
		})
	}
}
