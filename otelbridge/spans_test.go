package otelbridge_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

func TestTracesAreNeitherTinyNorEndless(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: -1})
	const neverEnds = 99
	for range 100 {
		r.tick(gpulog.Batch{Work: r.kernels("k", 100, neverEnds)})
	}

	sizes := slices.Collect(maps.Values(r.finish()))
	if len(r.Named("k")) != 10000 || len(sizes) > 15 || slices.Max(sizes) > 2000 {
		t.Errorf("%d kernels in traces of %v", len(r.Named("k")), sizes)
	}
	resource := r.Resources[r.Named("k")[0]]
	for key, want := range map[string]string{"service.name": "job", "gpu.rank": "2", "hw.id": "GPU-0"} {
		testkit.Equal(t, key, testkit.Attribute(resource, key).GetStringValue(), want)
	}
}

func TestAFullTraceTakesOnlyErrors(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: -1})
	request := r.request(1, ms)
	work := r.kernels("k", 2500, request.ID)
	work[2499].Launch = 77
	logs := []gpulog.Log{line(gpulog.Error, "bad", 77, 1)}
	r.tick(gpulog.Batch{Regions: []gpulog.Region{request}, Work: work, Logs: logs})

	testkit.Equal(t, "traces", r.finish(), map[string]int{callerTrace: 2001})
	testkit.Equal(t, "left out", r.ledger.Count(budget.Spans, budget.TraceFull), 500)
	testkit.Equal(t, "the error", r.Span(r.Logs[0].GetSpanId()).GetStatus().GetMessage(), "bad")
}

func TestKernelsJoinARequestThatIsStillRunning(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	request := r.request(1, 0)
	request.Flags = gpulog.RegionOpen
	note := gpulog.Note{Region: request.ID, Key: "user", Value: "x"}
	r.tick(gpulog.Batch{Regions: []gpulog.Region{request}, Notes: []gpulog.Note{note}})

	for range 100 {
		r.tick(gpulog.Batch{Work: r.kernels("k", 1, request.ID)})
	}

	request.End = r.now
	request.Flags = gpulog.HasHostTime
	r.tick(gpulog.Batch{Regions: []gpulog.Region{request}})

	testkit.Equal(t, "traces", r.finish(), map[string]int{callerTrace: 101})
	span := r.Named("request")[0]
	testkit.Equal(t, "its end", int64(span.GetEndTimeUnixNano()), request.End)
	testkit.Equal(t, "its attribute", testkit.Attribute(span.GetAttributes(), "user").GetStringValue(), "x")
}

func TestALateReadingJoinsItsStep(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	for i, step := range []int64{1, 2, 2, 1} {
		region := r.region("sweep", uint64(i+1), ms)
		region.Step = step
		region.Flags = gpulog.HasStep
		r.now += 3000 * ms
		r.tick(gpulog.Batch{Regions: []gpulog.Region{region}})
	}
	testkit.Equal(t, "traces", slices.Collect(maps.Values(r.finish())), []int{3, 3})
}

func TestASampledTraceparentOfTheProcess(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: -1})
	r.process.Facts["TRACEPARENT"] = "00-" + callerTrace + "-" + callerSpan + "-01"
	r.tick(gpulog.Batch{Work: r.kernels("k", 2500, 0)})

	testkit.Equal(t, "spans in the caller's trace", r.finish()[callerTrace], 1000)
	link := r.Named("gpu work")[2].GetLinks()[0]
	testkit.Equal(t, "the later traces link to it", link.GetTraceId(), fromHex(t, callerTrace))
}

func TestATraceparentThatIsNotSampled(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	r.process.Facts["TRACEPARENT"] = "00-" + callerTrace + "-" + callerSpan + "-00"
	r.tick(gpulog.Batch{Work: r.kernels("k", 5, 0)})

	testkit.Equal(t, "traces", len(r.finish()), 0)
	testkit.Equal(t, "left out", r.ledger.Count(budget.Spans, budget.TraceNotSampled), 5)
}

func TestAnalysesLandOnTheirSpan(t *testing.T) {
	var exemplars []exporter.Exemplar
	r := newRig(t, otelbridge.Options{Sent: func(x exporter.Exemplar) { exemplars = append(exemplars, x) }})
	readRecording(t, "probes-automatic", analysis.New(analysis.Options{}, r.bridge))
	r.finish()

	conflicts := testkit.Attribute(r.Named("banks32")[0].GetAttributes(), "gpu.trace.memory.bank_conflicts")
	testkit.Equal(t, "conflicts", conflicts.GetDoubleValue(), 496)
	testkit.Contains(t, fmt.Sprint(r.Logs), "out-of-range load")

	testkit.Equal(t, "exemplars", len(exemplars), 10)
	for _, x := range exemplars {
		testkit.Equal(t, "an exemplar's span", r.Span(fromHex(t, x.SpanID)).GetName(), x.Kernel)
	}
}
