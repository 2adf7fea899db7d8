package bench

import (
	"bytes"
	"context"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

func TestMain(m *testing.M) { e2e.Main(m) }

var hopper = gpulog.Facts{"uuid": "GPU-0", "threads_per_sm": "2048", "blocks_per_sm": "32", "registers_per_sm": "65536", "shared_per_sm": "233472"}

// launches returns n launches of kernels with the given number of names, in random order, with
// durations that spread by a factor of two.
func launches(n, names int, intern func(string) uint32) []gpulog.Work {
	work, random, now := make([]gpulog.Work, n), rand.New(rand.NewPCG(1, 1)), time.Now().UnixNano()
	for i := range work {
		k := random.IntN(names)
		duration := int64(float64(2000+100*(k%256)) * math.Exp(random.NormFloat64()/6))
		work[i] = gpulog.Work{
			Name: intern("void kernel<" + strconv.Itoa(k) + ">(float*)"), Start: now, End: now + duration, Count: 1, Launch: uint32(i),
			Grid: [3]uint32{64, 1, 1}, Block: [3]uint16{256, 1, 1}, Registers: 32,
		}
		now += duration + 500
	}
	return work
}

// advance moves launches on to follow themselves.
func advance(work []gpulog.Work) {
	by := work[len(work)-1].End - work[0].Start
	for i := range work {
		work[i].Start, work[i].End = work[i].Start+by, work[i].End+by
	}
}

// each runs a step of n items again and again, and reports the nanoseconds for one. prepare is not timed.
func each(b *testing.B, n int, prepare, step func()) {
	var spent time.Duration
	for b.Loop() {
		prepare()
		began := time.Now()
		step()
		spent += time.Since(began)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(spent)/float64(b.N*n), "ns/item")
}

func nothing() {}

func ring(b *testing.B) (*gpulog.Writer, *gpulog.Folder) {
	dir := testkit.MemoryDir(b)
	w, folder := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir}))(b), testkit.Must(gpulog.OpenFolder(dir, nil))(b)
	b.Cleanup(func() { _, _ = w.Close(), folder.Close() })
	w.Device(0, hopper)
	return w, folder
}

func stockHistograms() *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "gpu_kernel_duration_seconds", NativeHistogramBucketFactor: 1.1, NativeHistogramMaxBucketNumber: 160}, []string{"workload", "kernel"})
}

func BenchmarkKernels(b *testing.B) {
	const n = 30000
	w, folder := ring(b)
	work := launches(n, 256, w.Name)
	metrics, vector, observers := exporter.New(exporter.Options{MaxKernels: 256}), stockHistograms(), make([]prometheus.Observer, 257)
	for i := range observers {
		observers[i] = vector.WithLabelValues("w", strconv.Itoa(i))
	}
	content := recording(b, 10*n)
	var spent [3]time.Duration
	for b.Loop() { // in turn, since the ratio is the point
		advance(work)
		w.Write(&gpulog.Batch{Work: work})
		for i, step := range []func(){
			func() { folder.Drain(metrics) },
			func() {
				testkit.Check(b, gpulog.Read(bytes.NewReader(content), exporter.New(exporter.Options{MaxKernels: -1})))
			},
			func() {
				for i := range work {
					observers[work[i].Name].Observe(float64(work[i].Duration()) / 1e9)
				}
			},
		} {
			began := time.Now()
			step()
			spent[i] += time.Since(began)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(spent[0])/float64(b.N*n), "ns/from-ring")
	b.ReportMetric(float64(spent[1])/float64(b.N*10*n), "ns/from-recording")
	b.ReportMetric(float64(spent[2])/float64(b.N*n), "ns/stock-Observe")
}

func recording(b *testing.B, n int) []byte {
	var out bytes.Buffer
	p, recorder := gpulog.NewProcess(gpulog.Facts{"program": "w"}), gpulog.NewRecorder(&out, 0)
	p.Devices[0] = hopper
	recorder.Consume(&gpulog.Batch{Process: p, Work: launches(n, 256, p.Intern)})
	testkit.Check(b, recorder.Close())
	return out.Bytes()
}

func BenchmarkValues(b *testing.B) {
	const frames = 10000
	w, folder := ring(b)
	batch, site := &gpulog.Batch{}, &gpulog.Site{ID: 1, Kind: gpulog.Value, Format: "residual", Fields: []gpulog.Field{{Type: gpulog.Float32, Count: 1}}}
	for range frames {
		data := make([]uint64, 32)
		for i := range data {
			data[i] = uint64(math.Float32bits(float32(rand.NormFloat64())))
		}
		batch.Logs = append(batch.Logs, gpulog.Log{Site: site, Origin: gpulog.Origin{Mask: math.MaxUint32, Words: 1}, Data: data})
	}
	metrics := exporter.New(exporter.Options{})
	each(b, 32*frames, func() { w.Write(batch) }, func() { folder.Drain(metrics) })
}

func BenchmarkSpans(b *testing.B) {
	const n = 20000
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer sink.Close()
	b.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", sink.URL)
	p := gpulog.NewProcess(gpulog.Facts{"program": "w"})
	p.Devices[0] = hopper
	batch := &gpulog.Batch{Process: p, Work: launches(n, 256, p.Intern)}
	b.Run("record to OTLP", func(b *testing.B) {
		each(b, n, nothing, func() {
			bridge := otelbridge.New(b.Context(), otelbridge.Options{SpansPerSecond: -1})
			bridge.Consume(batch)
			testkit.Check(b, bridge.Close(b.Context()))
		})
	})
	b.Run("stock SDK", func(b *testing.B) {
		each(b, n, nothing, func() {
			provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(testkit.Must(otlptracehttp.New(b.Context()))(b), sdktrace.WithBlocking()))
			tracer := provider.Tracer("bench")
			for _, w := range batch.Work {
				_, span := tracer.Start(b.Context(), p.Name(w.Name), trace.WithTimestamp(time.Unix(0, w.Start)), trace.WithAttributes(
					attribute.String("gpu.kernel.name", p.Name(w.Name)), attribute.String("gpu.kernel.grid", "64,1,1"), attribute.String("gpu.kernel.block", "256,1,1"),
					attribute.Int("gpu.kernel.registers", 32), attribute.Int("gpu.kernel.shared_bytes", 0), attribute.Int("gpu.stream", 0)))
				span.End(trace.WithTimestamp(time.Unix(0, w.End)))
			}
			testkit.Check(b, provider.Shutdown(b.Context()))
		})
	})
	b.Run("left out by the budget", func(b *testing.B) {
		bridge := otelbridge.New(b.Context(), otelbridge.Options{SpansPerSecond: 1})
		batch.Time = time.Now().UnixNano()
		batch.Work = batch.Work[:2500] // as many as the drain gives at once
		each(b, len(batch.Work), nothing, func() { bridge.Consume(batch) })
		testkit.Check(b, bridge.Close(b.Context()))
	})
}

func BenchmarkDump(b *testing.B) {
	const n = 100000
	content := recording(b, n)
	for name, sink := range map[string]func(io.Writer) dump.Sink{"text": dump.Text, "json": dump.JSON, "perfetto": dump.Perfetto} {
		b.Run(name, func(b *testing.B) {
			each(b, n, nothing, func() { testkit.Check(b, gpulog.Read(bytes.NewReader(content), sink(io.Discard))) })
		})
	}
}

func BenchmarkHostMeter(b *testing.B) {
	const n = 10000
	dir := testkit.MemoryDir(b)
	b.Setenv("GPULOG_DIR", dir)
	folder, m, ctx := testkit.Must(gpulog.OpenFolder(dir, nil))(b), testkit.Must(meter.New("m", meter.HostTime))(b), context.Background()
	each(b, n, func() { folder.Drain(gpulog.Sinks{}) }, func() {
		for range n {
			_, _ = m.Start(ctx), m.Stop()
		}
	})
}
