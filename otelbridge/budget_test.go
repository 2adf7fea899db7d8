package otelbridge_test

import (
	"slices"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// flood returns 2,000 common kernels and 320 lines of chatter.
func (r *rig) flood() gpulog.Batch {
	chatter := line(gpulog.Info, "chatter", 0, 32)
	chatter.Segment = 0
	return gpulog.Batch{Work: r.kernels("common", 2000, 0), Logs: slices.Repeat([]gpulog.Log{chatter}, 10)}
}

// addWhatMatters adds 11 kernels, 2 regions and 2 lines to a flood. It makes one kernel slow, and one log an error.
func (r *rig) addWhatMatters(b *gpulog.Batch) {
	phase := r.region("phase", 1, ms)
	request := r.request(2, ms)
	b.Regions = []gpulog.Region{phase, request}

	b.Work[1500].End += ms
	b.Work[1600].Launch = 77
	b.Work[1600].Region = phase.ID
	b.Work = slices.Concat(b.Work,
		r.kernels("rare", 1, 0), r.kernels("served", 5, request.ID), r.kernels("unsampled", 5, 3|gpulog.InTrace))

	b.Logs = append(b.Logs, line(gpulog.Error, "bad\n\x1b\xff", 77, 1), line(gpulog.Debug, "seldom heard", 5, 1))
}

func TestBudgetKeepsWhatMatters(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: 100, LinesPerSecond: 10})
	for i := range 30 {
		b := r.flood()
		if i == 20 {
			r.addWhatMatters(&b)
		}
		r.tick(b)
	}
	r.finish()

	isSlow := func(s *tracepb.Span) bool { return duration(s) > ms }
	testkit.Equal(t, "the slow one", slices.ContainsFunc(r.Named("common"), isSlow), true)
	for name, want := range map[string]int{"rare": 1, "served": 5, "unsampled": 0} {
		testkit.Equal(t, name, len(r.Named(name)), want)
	}

	const seconds = 3 + 4 // those that passed, and a burst
	if len(r.Spans) > 100*seconds || len(r.Logs) > 10*seconds {
		t.Errorf("%d spans and %d lines are over the budgets", len(r.Spans), len(r.Logs))
	}

	sent := len(r.Spans) - len(r.Named("gpu work"))
	leftOut := r.ledger.Count(budget.Spans, budget.OverBudget) + r.ledger.Count(budget.Spans, budget.TraceNotSampled)
	testkit.Equal(t, "spans accounted for", sent+leftOut, 30*2000+11+2)
	testkit.Equal(t, "lines accounted for", len(r.Logs)+r.ledger.Count(budget.Logs, budget.OverBudget), 30*320+2)

	bodies := ""
	for _, l := range r.Logs {
		bodies += l.GetBody().GetStringValue()
		if l.GetSeverityText() == "ERROR" {
			file := testkit.Attribute(l.GetAttributes(), "code.file.path")
			testkit.Equal(t, "the error's span", r.ancestry(r.Span(l.GetSpanId())), []string{"common", "phase", "gpu work"})
			testkit.Equal(t, "its source", file.GetStringValue(), "/src/k.cu")
		}
	}
	testkit.Contains(t, bodies, `bad\n\x1b\xff`, "seldom heard")
}

func TestABudgetOfNone(t *testing.T) {
	for _, c := range []struct {
		name         string
		options      otelbridge.Options
		spans, lines int // that are sent, of one each
	}{
		{name: "the defaults", spans: 1, lines: 1},
		{name: "no spans", options: otelbridge.Options{NoSpans: true}, lines: 1},
		{name: "no lines", options: otelbridge.Options{NoLines: true, LinesPerSecond: -1}, spans: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.options)
			r.tick(gpulog.Batch{Work: r.kernels("k", 1, 0), Logs: []gpulog.Log{line(gpulog.Error, "bad", 0, 1)}})
			r.finish()

			testkit.Equal(t, "spans", len(r.Named("k")), c.spans)
			testkit.Equal(t, "lines", len(r.Logs), c.lines)
			testkit.Equal(t, "spans left out", r.ledger.Count(budget.Spans, budget.OverBudget), 1-c.spans)
			testkit.Equal(t, "lines left out", r.ledger.Count(budget.Logs, budget.OverBudget), 1-c.lines)
		})
	}
}
