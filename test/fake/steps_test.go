package fake

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var tuneAndTrain = scenario{name: "tune_and_train"}

func checkInferredSteps(t *testing.T, where string, all totals.Totals, own reports) {
	t.Helper()
	steps, _ := all.Sum("gpu_workload_inferred_steps_total")
	seconds, _ := all.Sum("gpu_workload_inferred_step_seconds_total")
	testkit.Near(t, where+": steps", steps, float64(own["steps"]), 0.02)
	testkit.Near(t, where+": their seconds", seconds, float64(own["nanoseconds"])/1e9, 0.05)
}

func replayedTotals(t *testing.T, recording string) totals.Totals {
	t.Helper()
	e := exporter.New(exporter.Options{})
	testkit.Check(t, new(files.Reader).Read(recording, e))
	return totals.New(testkit.Must(e.Totals())(t))
}

func TestASummaryHasStepsAndASteadyState(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		path := filepath.Join(t.TempDir(), "summary.txt")
		r := tuneAndTrain.in(mode).run(t, "--summary", path)
		r.undisturbed(t)
		file := testkit.Must(os.Open(path))(t)
		defer file.Close()
		saved := totals.New(testkit.Must(scrape.ReadText(file))(t))

		for where, all := range map[string]totals.Totals{"summary": saved, "recording": replayedTotals(t, r.Path)} {
			checkInferredSteps(t, where, all, r.reports)
			steady, known := all.Steady()
			testkit.Equal(t, where+": has a steady state", known, true)

			whole := all.By("gpu_kernel_launches_total", "kernel")
			testkit.Equal(t, where+": all launches", []float64{whole["other_spin"], whole["spin"]},
				[]float64{40, float64(r.reports["steps"] + 1)})
			testkit.Equal(t, where+": steady tuning", steady.By("gpu_kernel_seconds_total", "kernel")["other_spin"], 0)

			elapsed, _ := all.Sum("gpu_workload_elapsed_seconds_total")
			steadyElapsed, _ := steady.Sum("gpu_workload_elapsed_seconds_total")
			testkit.Equal(t, where+": the tuning and the pause are warm-up", elapsed-steadyElapsed >= 0.8, true)
		}
	})
}

func TestAScrapeHasStepsAndNoWarmUp(t *testing.T) {
	t.Parallel()
	s := tuneAndTrain.in("light").serve(t)
	own := s.finish(t)
	scraped := s.Scrape(t)
	checkInferredSteps(t, "scrape", scraped, own)

	_, hasPart := scraped.Sum("gpu_warmup_kernel_launches_total")
	testkit.Equal(t, "has the warm-up's launches", hasPart, false)
	length, _ := scraped.Sum("gpu_workload_inferred_warmup_seconds")
	testkit.Equal(t, "has its length", length >= 0.8, true)
}

func TestACappedRecordingKeepsItsSteps(t *testing.T) {
	t.Parallel()
	r := tuneAndTrain.run(t, "--record.max-size=64KiB")
	testkit.Equal(t, "has sums of steps", len(r.Steps), 1)
	checkInferredSteps(t, "recording", replayedTotals(t, r.Path), r.reports)
}
