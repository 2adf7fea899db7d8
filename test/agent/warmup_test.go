package agent

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheWarmUpEndsWhereTheRhythmBegan(t *testing.T) {
	for name, c := range map[string]struct {
		hostCost time.Duration
		steps    int
	}{
		"fast steps": {hostCost: 10 * time.Microsecond, steps: 1500},
		"slow steps": {hostCost: 100 * ms, steps: 20}, // it takes minutes to confirm their rhythm
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProgram()
			p.autotune()
			p.graph("tuned")
			p.hostCost = c.hostCost
			p.deviceCost = c.hostCost / 2
			tuning := p.now - programStart
			step := p.timed(c.steps, func(i int) {
				p.fedTraining(i)
				p.graph("update")
			})

			all := totalsOf(t, p.batches(t))
			warmUp, known := all.WarmUp()
			testkit.Equal(t, "is known", known, true)
			testkit.Near(t, "its length", warmUp.Seconds, (tuning + step + step/2).Seconds(), 0.35)

			steady, _ := all.Steady()
			whole := all.By("gpu_kernel_launches_total", "kernel")
			launches := steady.By("gpu_kernel_launches_total", "kernel")
			testkit.Equal(t, "all checks", whole["redzone"], 1200)
			testkit.Equal(t, "steady checks", launches["redzone"], 0)
			testkit.Near(t, "steady steps", launches["optimizer0"]+2, float64(c.steps), 0.06)

			unsplit := steady.By("gpu_graph_unsplit_seconds_total", "graph")
			testkit.Equal(t, "graphs", steady.By("gpu_graph_seconds_total", "graph"), unsplit, approximately)
			testkit.Equal(t, "graphs with steady time", len(slices.DeleteFunc(slices.Collect(maps.Values(unsplit)), isZero)), 1)

			elapsed, _ := steady.Sum("gpu_workload_elapsed_seconds_total")
			testkit.Near(t, "steady seconds", elapsed, float64(c.steps-2)*step.Seconds(), 0.1)
		})
	}
}

var approximately = cmpopts.EquateApprox(1e-9, 0)

func isZero(v float64) bool { return v == 0 }

// together returns the batches of programs that ran at the same time.
func together(t *testing.T, programs ...*program) []*gpulog.Batch {
	var all []*gpulog.Batch
	for _, p := range programs {
		all = append(all, p.batches(t)...)
	}
	slices.SortStableFunc(all, func(a, b *gpulog.Batch) int { return cmp.Compare(a.Time, b.Time) })
	return all
}

func TestARanksStepsCountOnce(t *testing.T) {
	t.Parallel()
	train := func() (*program, time.Duration) {
		p := newProgram()
		return p, p.timed(1500, p.fedTraining)
	}
	first, want := train()
	twin, _ := train()
	steps, mean := stepsIn(totalsOf(t, together(t, first, twin)))
	testkit.Near(t, "the steps of twins", steps, 1500, 0.02)
	testkit.Near(t, "their time", mean, want.Seconds(), 0.02)

	trainer, _ := train()
	loader := newProgram()
	loader.timed(5000, func(int) {
		loader.kernels("decode", 3)
		loader.item()
		loader.sleep(ms)
	})
	steps, mean = stepsIn(totalsOf(t, together(t, loader, trainer)))
	testkit.Near(t, "the steps beside a loader", steps, 1500, 0.02)
	testkit.Near(t, "their time", mean, want.Seconds(), 0.02)
}

func TestOneLateBatchGivesTheSameSteps(t *testing.T) {
	t.Parallel()
	p := newProgram()
	p.timed(1500, func(int) { p.token(16) })
	batches := p.batches(t)
	late := &gpulog.Batch{Process: p.process, Status: batches[len(batches)-1].Status}
	for _, b := range batches {
		late.Append(b)
	}

	wantSteps, wantMean := stepsIn(totalsOf(t, batches))
	steps, mean := stepsIn(totalsOf(t, []*gpulog.Batch{late}))
	testkit.Equal(t, "steps and their time", []float64{steps, mean}, []float64{wantSteps, wantMean})
}

func TestARestartedExporterHasStepsAndNoWarmUp(t *testing.T) {
	t.Parallel()
	p := newProgram()
	want := p.timed(3000, p.fedTraining)
	batches := p.batches(t)

	later := totalsOf(t, batches[len(batches)/2:])
	steps, mean := stepsIn(later)
	testkit.Near(t, "steps", steps, 1500, 0.1)
	testkit.Near(t, "their time", mean, want.Seconds(), 0.02)
	_, known := later.Sum("gpu_workload_inferred_warmup_seconds")
	testkit.Equal(t, "has a warm-up", known, false)
}
