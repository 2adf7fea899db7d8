package otelbridge_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

const (
	ms     = int64(time.Millisecond)
	epoch  = int64(1.8e18)
	caller = "0af7651916cd43dd8448eb211c80319c"
)

type rig struct {
	*testkit.Collector
	bridge *otelbridge.Bridge
	ledger otelbridge.Ledger
	said   testkit.Buffer
	p      *gpulog.Process
	now    int64
	t      *testing.T
}

// newRig sends to a collector of its own, unless env says otherwise.
func newRig(t *testing.T, o otelbridge.Options, env ...string) *rig {
	r := &rig{Collector: testkit.NewCollector(t), now: epoch, t: t, p: gpulog.NewProcess(gpulog.Facts{"program": "job", "session": "s", "RANK": "2"})}
	for _, pair := range append(r.Env, env...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	r.p.Contexts[1], r.p.Devices[0] = gpulog.Facts{"context": "1"}, gpulog.Facts{"uuid": "GPU-0"}
	o.Ledger, o.Log = &r.ledger, slog.New(slog.NewTextHandler(&r.said, nil))
	r.bridge = otelbridge.New(t.Context(), o)
	return r
}

// tick delivers a batch 100 ms after the last.
func (r *rig) tick(b gpulog.Batch) {
	r.now += 100 * ms
	b.Process, b.Status = r.p, gpulog.Status{Time: r.now, Capture: gpulog.Capturing}
	r.bridge.Consume(&b)
}

func (r *rig) kernels(name string, n int, region uint64) (work []gpulog.Work) {
	for i := range int64(n) {
		work = append(work, gpulog.Work{Name: r.p.Intern(name), Start: r.now + 10*i, End: r.now + 10*i + 5, Count: 1, Context: 1, Region: region})
	}
	return work
}

func (r *rig) region(name string, id, parent uint64, length int64) gpulog.Region {
	return gpulog.Region{Name: r.p.Intern(name), ID: id, Parent: parent, Start: r.now - length, End: r.now, Count: 1, Flags: gpulog.HasHostTime}
}

func line(level gpulog.Level, format string, launch uint32, lanes int) gpulog.Log {
	return gpulog.Log{
		Site: &gpulog.Site{ID: uint64(len(format)), File: "/src/k.cu", Line: 7, Format: format, Level: level}, Time: epoch,
		Origin: gpulog.Origin{Mask: 1<<lanes - 1, Segment: 1, Launch: launch, BlockX: 3},
	}
}

// finish closes the bridge, and checks that no span lacks its parent. It returns the traces' sizes.
func (r *rig) finish() map[string]int {
	testkit.Check(r.t, r.bridge.Close(r.t.Context()))
	sizes, ids := map[string]int{}, map[string]string{}
	for _, s := range r.Spans {
		if _, twice := ids[string(s.GetSpanId())]; twice {
			r.t.Errorf("the id of %v came twice", s)
		}
		ids[string(s.GetSpanId())] = string(s.GetTraceId())
		sizes[hex.EncodeToString(s.GetTraceId())]++
	}
	for _, s := range r.Spans {
		if parent := s.GetParentSpanId(); len(parent) > 0 && ids[string(parent)] != string(s.GetTraceId()) && hex.EncodeToString(parent) != "b7ad6b7169203331" {
			r.t.Fatalf("the parent of %v is missing", s)
		}
	}
	return sizes
}

func (r *rig) ancestry(s *tracepb.Span) (names []string) {
	for ; s != nil; s = r.Span(s.GetParentSpanId()) {
		names = append(names, s.GetName())
	}
	return names
}

func TestTracesAreNeitherTinyNorEndless(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: -1})
	for range 100 { // inside a region that never ends
		r.tick(gpulog.Batch{Work: r.kernels("k", 100, 99)})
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

func TestBudgetKeepsWhatMatters(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: 100, LinesPerSecond: 10})
	const sampled = gpulog.InTrace | gpulog.InSampledTrace
	request := r.region("request", 2|sampled, 0, ms)
	request.Trace, request.Span = [16]byte(testkit.Must(hex.DecodeString(caller))(t)), [8]byte(testkit.Must(hex.DecodeString("b7ad6b7169203331"))(t))
	for i := range 30 {
		b := gpulog.Batch{Work: r.kernels("common", 2000, 0), Logs: slices.Repeat([]gpulog.Log{line(gpulog.Info, "chatter", 0, 32)}, 10)}
		for n := range b.Logs {
			b.Logs[n].Segment = 0
		}
		if i == 20 {
			b.Work[1500].End, b.Work[1600].Launch, b.Work[1600].Region = b.Work[1500].End+ms, 77, 1
			b.Work = slices.Concat(b.Work, r.kernels("rare", 1, 0), r.kernels("served", 5, request.ID), r.kernels("unsampled", 5, 3|gpulog.InTrace))
			b.Regions = []gpulog.Region{r.region("phase", 1, 0, ms), request}
			b.Logs = append(b.Logs, line(gpulog.Error, "bad\n\x1b\xff", 77, 1), line(gpulog.Debug, "seldom heard", 5, 1))
		}
		r.tick(b)
	}
	r.finish()
	slow := slices.ContainsFunc(r.Named("common"), func(s *tracepb.Span) bool { return int64(s.GetEndTimeUnixNano()-s.GetStartTimeUnixNano()) > ms })
	testkit.Equal(t, "slow, rare, sampled, not sampled", []any{slow, len(r.Named("rare")), len(r.Named("served")), len(r.Named("unsampled"))}, []any{true, 1, 5, 0})
	if len(r.Spans) > 100*(3+4) || len(r.Logs) > 10*(3+4) {
		t.Errorf("%d spans and %d lines are over the budgets", len(r.Spans), len(r.Logs))
	}
	testkit.Equal(t, "spans accounted for", len(r.Spans)-len(r.Named("gpu work"))+r.ledger.Count(budget.Spans, budget.OverBudget)+r.ledger.Count(budget.Spans, budget.NotSampled), 30*2000+11+2)
	testkit.Equal(t, "lines accounted for", len(r.Logs)+r.ledger.Count(budget.Logs, budget.OverBudget), 30*320+2)
	bodies := ""
	for _, l := range r.Logs {
		if bodies += l.GetBody().GetStringValue(); l.GetSeverityText() == "ERROR" {
			testkit.Equal(t, "the error's span", r.ancestry(r.Span(l.GetSpanId())), []string{"common", "phase", "gpu work"})
			testkit.Equal(t, "its source", testkit.Attribute(l.GetAttributes(), "code.file.path").GetStringValue(), "/src/k.cu")
		}
	}
	testkit.Contains(t, bodies, `bad\n\x1b\xff`, "seldom heard")
}

func TestKernelsJoinARequestThatIsStillRunning(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	request := r.region("request", 1|gpulog.InTrace|gpulog.InSampledTrace, 0, 0)
	request.Trace, request.Span, request.Flags = [16]byte{1}, [8]byte(testkit.Must(hex.DecodeString("b7ad6b7169203331"))(t)), gpulog.RegionOpen
	r.tick(gpulog.Batch{Regions: []gpulog.Region{request}, Notes: []gpulog.Note{{Region: request.ID, Key: "user", Value: "x"}}})
	for range 100 {
		r.tick(gpulog.Batch{Work: r.kernels("k", 1, request.ID)})
	}
	request.End, request.Flags = r.now, gpulog.HasHostTime
	r.tick(gpulog.Batch{Regions: []gpulog.Region{request}})
	testkit.Equal(t, "traces", r.finish(), map[string]int{hex.EncodeToString(request.Trace[:]): 101})
	span := r.Named("request")[0]
	testkit.Equal(t, "its end and attribute", []any{int64(span.GetEndTimeUnixNano()), testkit.Attribute(span.GetAttributes(), "user").GetStringValue()}, []any{request.End, "x"})
}

func TestALateReadingJoinsItsStep(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	for i, step := range []int64{1, 2, 2, 1} {
		g := r.region("sweep", uint64(i+1), 0, ms)
		g.Step, g.Flags = step, gpulog.HasStep
		r.now += 3000 * ms
		r.tick(gpulog.Batch{Regions: []gpulog.Region{g}})
	}
	testkit.Equal(t, "traces", slices.Collect(maps.Values(r.finish())), []int{3, 3})
}

func TestTraceparentOfTheProcess(t *testing.T) {
	r := newRig(t, otelbridge.Options{SpansPerSecond: -1})
	r.p.Facts["TRACEPARENT"] = "00-" + caller + "-b7ad6b7169203331-01"
	r.tick(gpulog.Batch{Work: r.kernels("k", 2500, 0)})
	testkit.Equal(t, "spans in the caller's trace", r.finish()[caller], 1000)
	testkit.Equal(t, "the later traces link to it", hex.EncodeToString(r.Named("gpu work")[2].GetLinks()[0].GetTraceId()), caller)

	r = newRig(t, otelbridge.Options{})
	r.p.Facts["TRACEPARENT"] = "00-" + caller + "-b7ad6b7169203331-00"
	r.tick(gpulog.Batch{Work: r.kernels("k", 5, 0)})
	testkit.Equal(t, "traces, and spans not sampled", []int{len(r.finish()), r.ledger.Count(budget.Spans, budget.NotSampled)}, []int{0, 5})
}

func TestALineInAGraphNeedsAnAnchor(t *testing.T) {
	for _, anchored := range []bool{true, false} {
		r := newRig(t, otelbridge.Options{})
		testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "graph-error.gpulog.gz"), gpulog.SinkFunc(func(b *gpulog.Batch) {
			if without := *b; !anchored {
				without.Anchors, b = nil, &without
			}
			r.bridge.Consume(b)
		})))
		r.finish()
		span := r.Span(r.Logs[0].GetSpanId())
		if testkit.Equal(t, "linked", span != nil, anchored); anchored { // the replay that failed is the one that took longer
			testkit.Near(t, "the span's length", float64(span.GetEndTimeUnixNano()-span.GetStartTimeUnixNano()), 1.7e6, 0.05)
		}
		testkit.Equal(t, "a sampled node's parents", r.ancestry(r.Named("replayed")[0])[1:], []string{"graph 2", "gpu work"})
	}
}

func TestAnalysesLandOnTheirSpan(t *testing.T) {
	var exemplars []otelbridge.Kernel
	r := newRig(t, otelbridge.Options{Sent: func(k otelbridge.Kernel) { exemplars = append(exemplars, k) }})
	testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "probes-automatic.gpulog.gz"), tracegen.NewRunner(r.bridge, tracegen.Builtin()...)))
	r.bridge.Event("XID 79", attribute.Int("gpu.xid", 79))
	r.finish()
	testkit.Equal(t, "conflicts", testkit.Attribute(r.Named("banks32")[0].GetAttributes(), "gpu.trace.memory.bank_conflicts").GetDoubleValue(), 496)
	testkit.Contains(t, fmt.Sprint(r.Logs), "XID 79", "out-of-range load")
	testkit.Equal(t, "exemplars", len(exemplars), 10)
	for _, k := range exemplars {
		testkit.Equal(t, "an exemplar's span", r.Span(testkit.Must(hex.DecodeString(k.SpanID))(t)).GetName(), k.Kernel)
	}
}

func TestCollectorsThatFail(t *testing.T) {
	var exemplars atomic.Int32
	release := make(chan struct{})
	for reason, handler := range map[string]http.HandlerFunc{
		budget.QueueFull: func(http.ResponseWriter, *http.Request) { <-release },
		budget.Failed:    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) },
		budget.Rejected: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/x-protobuf")
			_, _ = w.Write(testkit.Must(proto.Marshal(&collectorpb.ExportTraceServiceResponse{PartialSuccess: &collectorpb.ExportTracePartialSuccess{RejectedSpans: 3}}))(t))
		},
	} {
		s := httptest.NewServer(handler)
		r := newRig(t, otelbridge.Options{Sent: func(otelbridge.Kernel) { exemplars.Add(1) }}, "OTEL_EXPORTER_OTLP_ENDPOINT="+s.URL)
		for range 400 {
			r.tick(gpulog.Batch{Work: r.kernels("k", 100, 0)})
		}
		testkit.Eventually(t, reason, func() bool { return r.ledger.Count(budget.Spans, reason) > 0 })
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_ = r.bridge.Close(ctx)
		if cancel(); reason == budget.QueueFull {
			close(release)
		}
		s.Close()
	}
	testkit.Equal(t, "exemplars of spans that were not taken", exemplars.Load(), 0)
}

func TestBadSettings(t *testing.T) {
	for _, pair := range []string{"OTEL_EXPORTER_OTLP_ENDPOINT=collector:4317", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json", "OTEL_TRACES_EXPORTER=zipkin"} {
		t.Run(pair, func(t *testing.T) {
			r := newRig(t, otelbridge.Options{}, pair)
			r.tick(gpulog.Batch{Work: r.kernels("k", 1, 0)})
			testkit.Equal(t, "traces", len(r.finish()), 0)
			testkit.Contains(t, r.said.String(), "Not sending traces", strings.Split(pair, "=")[0])
		})
	}
}
