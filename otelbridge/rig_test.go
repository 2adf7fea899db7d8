package otelbridge_test

import (
	"encoding/hex"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

const (
	ms    = int64(time.Millisecond)
	epoch = int64(1.8e18)

	// These are the ids in a caller's traceparent.
	callerTrace = "0af7651916cd43dd8448eb211c80319c"
	callerSpan  = "b7ad6b7169203331"

	inSampledTrace = gpulog.InTrace | gpulog.InSampledTrace
)

// rig is a bridge, one process that feeds it, and the collector that it sends to.
type rig struct {
	*testkit.Collector
	t       *testing.T
	bridge  *otelbridge.Bridge
	ledger  budget.Ledger
	said    testkit.Buffer // what the bridge logged
	process *gpulog.Process
	now     int64 // the time of the last batch
}

// newRig sends to a collector of its own, unless env says otherwise.
func newRig(t *testing.T, o otelbridge.Options, env ...string) *rig {
	r := &rig{Collector: testkit.NewCollector(t), t: t, process: newProcess(), now: epoch}
	for _, pair := range append(r.Env, env...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}

	o.Registerer = registryWith(&r.ledger)
	o.Log = slog.New(slog.NewTextHandler(&r.said, nil))
	r.bridge = otelbridge.New(t.Context(), o)
	return r
}

func newProcess() *gpulog.Process {
	p := gpulog.NewProcess(gpulog.Facts{"program": "job", "session": "s", "RANK": "2"})
	p.Contexts[1] = gpulog.Facts{"context": "1"}
	p.Devices[0] = gpulog.Facts{"uuid": "GPU-0"}
	return p
}

func registryWith(ledger *budget.Ledger) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(ledger)
	return registry
}

// tick delivers a batch 100 ms after the last.
func (r *rig) tick(b gpulog.Batch) {
	r.now += 100 * ms
	b.Process = r.process
	b.Status = gpulog.Status{Time: r.now, Capture: gpulog.Capturing}
	r.bridge.Consume(&b)
}

// kernels returns n short launches in a region, from now on.
func (r *rig) kernels(name string, n int, region uint64) []gpulog.Work {
	var work []gpulog.Work
	for i := range int64(n) {
		start := r.now + 10*i
		work = append(work, gpulog.Work{
			Name: r.process.Intern(name), Start: start, End: start + 5, Count: 1, Context: 1, Region: region,
		})
	}
	return work
}

// region returns an outermost region that ends now.
func (r *rig) region(name string, id uint64, length int64) gpulog.Region {
	return gpulog.Region{
		Name: r.process.Intern(name), ID: id, Start: r.now - length, End: r.now, Count: 1, Flags: gpulog.HasHostTime,
	}
}

// request returns a region with the caller's traceparent.
func (r *rig) request(id uint64, length int64) gpulog.Region {
	request := r.region("request", id|inSampledTrace, length)
	request.Trace = [16]byte(fromHex(r.t, callerTrace))
	request.Span = [8]byte(fromHex(r.t, callerSpan))
	return request
}

// line returns a line that so many lanes of a launch wrote.
func line(level gpulog.Level, format string, launch uint32, lanes int) gpulog.Log {
	return gpulog.Log{
		Site:   &gpulog.Site{ID: uint64(len(format)), File: "/src/k.cu", Line: 7, Format: format, Level: level},
		Time:   epoch,
		Origin: gpulog.Origin{Mask: 1<<lanes - 1, Segment: 1, Launch: launch, BlockX: 3},
	}
}

// finish closes the bridge, and checks that no span lacks its parent. It returns the traces' sizes, by their ids.
func (r *rig) finish() map[string]int {
	testkit.Check(r.t, r.bridge.Close(r.t.Context()))

	sizes := map[string]int{}
	traceOf := map[string]string{}
	for _, s := range r.Spans {
		id := hex.EncodeToString(s.GetSpanId())
		if traceOf[id] != "" {
			r.t.Errorf("the id of %v came twice", s)
		}
		traceOf[id] = hex.EncodeToString(s.GetTraceId())
		sizes[traceOf[id]]++
	}

	for _, s := range r.Spans {
		parent := hex.EncodeToString(s.GetParentSpanId())
		if parent != "" && parent != callerSpan && traceOf[parent] != hex.EncodeToString(s.GetTraceId()) {
			r.t.Fatalf("the parent of %v is missing", s)
		}
	}
	return sizes
}

// ancestry returns the names of a span and its parents, innermost first.
func (r *rig) ancestry(s *tracepb.Span) []string {
	var names []string
	for ; s != nil; s = r.Span(s.GetParentSpanId()) {
		names = append(names, s.GetName())
	}
	return names
}

// lines sorts the log records by their bodies, since requests arrive in any order. It returns levels and bodies.
func (r *rig) lines() []string {
	slices.SortFunc(r.Logs, func(a, b *logspb.LogRecord) int {
		return strings.Compare(a.GetBody().GetStringValue(), b.GetBody().GetStringValue())
	})
	var all []string
	for _, record := range r.Logs {
		all = append(all, record.GetSeverityText()+" "+record.GetBody().GetStringValue())
	}
	return all
}

// plain returns attributes that are integers, floats or strings.
func plain(attributes []*commonpb.KeyValue) map[string]any {
	values := map[string]any{}
	for _, kv := range attributes {
		switch v := kv.GetValue().GetValue().(type) {
		case *commonpb.AnyValue_IntValue:
			values[kv.GetKey()] = v.IntValue
		case *commonpb.AnyValue_DoubleValue:
			values[kv.GetKey()] = v.DoubleValue
		default:
			values[kv.GetKey()] = kv.GetValue().GetStringValue()
		}
	}
	return values
}

func duration(s *tracepb.Span) int64 { return int64(s.GetEndTimeUnixNano() - s.GetStartTimeUnixNano()) }

func fromHex(t *testing.T, s string) []byte { return testkit.Must(hex.DecodeString(s))(t) }

func readRecording(t *testing.T, name string, sink gpulog.Sink) {
	testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", name+".gpulog.gz"), sink))
}
