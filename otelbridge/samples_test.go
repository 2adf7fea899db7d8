package otelbridge_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

func asSamples(work []gpulog.Work, weight uint32) (samples []gpulog.Sample) {
	for _, w := range work {
		samples = append(samples, gpulog.Sample{Work: w, Weight: weight})
	}
	return samples
}

func TestSamplesBecomeSpans(t *testing.T) {
	var exemplars []exporter.Exemplar
	r := newRig(t, otelbridge.Options{Sent: func(e exporter.Exemplar) { exemplars = append(exemplars, e) }})
	work := r.kernels("k", 3, 1)
	for i := range 2 {
		work[i].Kind = gpulog.Graph
		work[i].Graph = 4
	}
	r.tick(gpulog.Batch{Samples: asSamples(work, 300)})
	r.tick(gpulog.Batch{Regions: []gpulog.Region{r.region("decode", 1, 200*ms)}})
	r.finish()

	testkit.Equal(t, "launches of the graph", len(r.Named("graph 4")), 2)
	kernel := r.Named("k")[0]
	testkit.Equal(t, "ancestry", r.ancestry(kernel), []string{"k", "decode"})
	testkit.Equal(t, "weight", testkit.Attribute(kernel.GetAttributes(), "gpu.sample.weight").GetIntValue(), 300)
	testkit.Equal(t, "kind", testkit.Attribute(kernel.GetAttributes(), "gpu.kind").GetStringValue(), "kernel")
	testkit.Equal(t, "exemplars", len(exemplars), 1)
}

func TestSamplesSpendTheBudgetAndEstimatesDoNot(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: 10})
	estimate := gpulog.Work{Name: r.process.Intern("k"), End: 50 * ms, Count: 900, Flags: gpulog.Estimated | gpulog.Folded}
	sum := gpulog.Sample{Work: gpulog.Work{Name: estimate.Name, End: ms, Count: 5, Flags: gpulog.Folded}, Weight: 50}
	for range 5 {
		r.tick(gpulog.Batch{Work: []gpulog.Work{estimate}, Samples: append(asSamples(r.kernels("k", 100, 0), 9), sum)})
	}

	slow := r.kernels("k", 1, 0)
	slow[0].End = slow[0].Start + ms
	r.tick(gpulog.Batch{Samples: asSamples(slow, 1)})
	r.finish()

	spans := r.Named("k")
	testkit.Equal(t, "within the budget", len(spans) < 50, true)
	testkit.Equal(t, "sent or left out", len(spans)+r.ledger.Count(budget.Spans, budget.OverBudget), 501)
	testkit.Equal(t, "the slow one is kept", duration(spans[len(spans)-1]), ms)
}
