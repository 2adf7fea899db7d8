package bench

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/ptx"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// BenchmarkQUDA takes a trace's rows to metrics.
func BenchmarkQUDA(b *testing.B) {
	for _, rows := range []int{1000, 500000} {
		content := []byte("time\tdevice-mem\tpinned-mem\tmapped-mem\thost-mem\tvolume\tname\taux\n")
		for i := range rows {
			content = fmt.Appendf(content, "%12g\t%12d\t%12d\t%12d\t%12d\t%16s\tN3lib6DslashILi%dEEE\t\tdagger\n", 1e-4, 4000+i/100, 300, 20, 1, "8x8x8x8", i%200)
		}
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			each(b, rows, nothing, func() {
				testkit.Check(b, new(quda.Reader).Read("trace_0.tsv", bytes.NewReader(content), exporter.New(exporter.Options{})))
			})
		})
	}
}

// BenchmarkInstrument gives the time for a line of PTX, in modules of more and more kernels.
func BenchmarkInstrument(b *testing.B) {
	source := string(testkit.Must(os.ReadFile(testkit.Path("internal", "ptx", "testdata", "kernels.ptx")))(b))
	header, kernels, _ := strings.Cut(source, ".address_size 64\n")
	for _, copies := range []int{10, 2000} {
		module := header + ".address_size 64\n"
		for i := range copies {
			module += regexp.MustCompile(`mixed|dynamic|table`).ReplaceAllString(kernels, fmt.Sprint("${0}", i))
		}
		lines := strings.Count(module, "\n")
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			each(b, lines, nothing, func() { testkit.Must(ptx.Instrument(module, ptx.Options{}))(b) })
		})
	}
}

// BenchmarkLines formats log lines of two values, as `dump` does.
func BenchmarkLines(b *testing.B) {
	site := &gpulog.Site{ID: 1, File: "k.cu", Format: "residual=%g at %d", Fields: []gpulog.Field{{Type: gpulog.Float32, Count: 1}, {Type: gpulog.Int32, Count: 1, Offset: 4}}}
	batch := &gpulog.Batch{Process: gpulog.NewProcess(gpulog.Facts{"program": "w"})}
	for i := range uint64(1000) {
		batch.Logs = append(batch.Logs, gpulog.Log{Site: site, Origin: gpulog.Origin{Mask: 1, Words: 1, Segment: 1}, Data: []uint64{uint64(math.Float32bits(float32(i)/7)) | i<<32}})
	}
	each(b, len(batch.Logs), nothing, func() { dump.Text(io.Discard).Consume(batch) })
}

// BenchmarkAnalyses gives the time for one thread's event, from a recording through all analyses.
func BenchmarkAnalyses(b *testing.B) {
	path, all := testkit.Path("testdata", "v1", "probes-automatic.gpulog.gz"), &testkit.Records{}
	testkit.Check(b, new(files.Reader).Read(path, all))
	each(b, all.Logged(), nothing, func() {
		testkit.Check(b, new(files.Reader).Read(path, tracegen.NewRunner(gpulog.Sinks{}, tracegen.Builtin()...)))
	})
}
