package bench

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// BenchmarkPage times the real binary, from files to the page. The baseline is the summary of the same files.
func BenchmarkPage(b *testing.B) {
	e2e.Binary(b) // builds it before the timing starts
	inputs := map[string]func(*testing.B) []string{
		"real training":           func(*testing.B) []string { return []string{realTraining} },
		"a million real launches": func(b *testing.B) []string { return []string{repeated(b, realTraining, 1000000)} },
		"1024 ranks":              writeRecordings,
	}
	for name, write := range inputs {
		b.Run(name, func(b *testing.B) {
			paths := write(b)
			for _, format := range []string{"html", "summary"} {
				b.Run(format, func(b *testing.B) {
					size := 0
					for b.Loop() {
						cmd := e2e.Command(b, nil, append([]string{"dump", "--format", format}, paths...)...)
						size = len(testkit.Output(b, cmd))
					}
					b.ReportMetric(float64(size)/1e6, "MB")
				})
			}
		})
	}
}

// realTraining has exact timers, and stacks.
var realTraining = testkit.Path("testdata", "loops", "starved-exact.gpulog.gz")

// repeated returns a recording in which the work of another goes on until it has so many launches.
func repeated(b *testing.B, path string, launches int) string {
	batches := testkit.Must(demo.Decode([]byte(testkit.ReadFile(b, path))))(b)
	batches = slices.DeleteFunc(batches, func(batch *gpulog.Batch) bool { return len(batch.Work) == 0 })
	length := batches[len(batches)-1].Time - batches[0].Work[0].Start

	var recording bytes.Buffer
	recorder := gpulog.NewRecorder(&recording, 0)
	for i := 0; launches > 0; i++ {
		batch := batches[i%len(batches)]
		batch.Exit = gpulog.Running
		recorder.Consume(batch)
		batch.Shift(length)
		launches -= len(batch.Work)
	}
	testkit.Check(b, recorder.Close())
	return testkit.File(b, "run.gpulog", recording.String())
}

// BenchmarkLivePage asks a running exporter for its page. The baseline is a scrape.
func BenchmarkLivePage(b *testing.B) {
	exporter := e2e.Start(b, nil, "demo")
	for name, path := range map[string]string{"page": "/", "metrics": "/metrics"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				answer := testkit.Must(http.Get("http://" + exporter.Address + path))(b)
				testkit.Must(io.Copy(io.Discard, answer.Body))(b)
				testkit.Check(b, answer.Body.Close())
			}
		})
	}
}
