package gpulog_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// wire stands for both OTLP exporters, and reports spans that cannot be encoded.
type wire struct{ t *testing.T }

func (wire) Start(context.Context) error                   { return nil }
func (wire) Stop(context.Context) error                    { return nil }
func (wire) Shutdown(context.Context) error                { return nil }
func (wire) ForceFlush(context.Context) error              { return nil }
func (wire) Export(context.Context, []sdklog.Record) error { return nil }

func (w wire) UploadTraces(_ context.Context, spans []*tracepb.ResourceSpans) error {
	if _, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}); err != nil {
		w.t.Error(err)
	}
	return nil
}

// A checksum keeps noise out, but not a producer that is itself wrong. What that writes must
// neither crash a sink nor spoil a scrape.
func FuzzFramesWithGoodChecksums(f *testing.F) {
	var recordings [][]byte
	for _, name := range []string{"basics", "meters", "gates", "log-file", "graphed", "probes-authored"} {
		var out bytes.Buffer
		recorder := gpulog.NewRecorder(&out, 64<<10)
		testkit.Check(f, gpulog.Read(bytes.NewReader(fixture(f, testkit.Path("testdata", "v1", name+".gpulog.gz"))), recorder))
		testkit.Check(f, recorder.Close())
		recordings = append(recordings, out.Bytes())
	}
	f.Add(uint8(0), []byte{16, 0, 0, 0, 0, 128 + 16, 0, 0, 0, 0}) // an array of no records
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 120 {
		var edits []byte
		for range 60 {
			edits = append(edits, byte(random.IntN(25)), byte(random.Uint32()), byte(random.Uint32()), 0, []byte{0, 1, 0x7f, 0xff}[random.IntN(4)])
		}
		f.Add(uint8(i), edits)
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		metrics, registry := exporter.New(exporter.Options{ClassicBuckets: true}), prometheus.NewPedanticRegistry()
		bridge := otelbridge.New(t.Context(), otelbridge.Options{Spans: wire{t}, Logs: wire{t}})
		sinks := gpulog.Sinks{metrics, bridge, dump.Text(io.Discard), dump.JSON(io.Discard), dump.Perfetto(io.Discard), gpulog.NewRecorder(io.Discard, 1000)}
		_ = gpulog.Read(bytes.NewReader(gpulog.Tamper(recordings[int(which)%len(recordings)], edits)), tracegen.NewRunner(sinks, tracegen.Builtin()...))
		testkit.Check(t, bridge.Close(t.Context()))
		registry.MustRegister(metrics)
		testkit.Contains(t, view.Summary(view.NewTotals(testkit.Must(registry.Gather())(t)), 0, view.Screen{Width: 80}), "records read")
	})
}
