package bench

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/ptx"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// repeatedModule returns package ptx's fixture with all that follows its header repeated, under numbered names.
func repeatedModule(b *testing.B, copies int) string {
	const headerEnd = ".address_size 64\n"
	source := testkit.ReadFile(b, testkit.Path("internal", "ptx", "testdata", "kernels.ptx"))
	header, body, _ := strings.Cut(source, headerEnd)
	names := regexp.MustCompile(`mixed|dynamic|table`)

	var module strings.Builder
	module.WriteString(header + headerEnd)
	for i := range copies {
		module.WriteString(names.ReplaceAllString(body, "${0}"+strconv.Itoa(i)))
	}
	return module.String()
}

// BenchmarkInstrument gives the time for a line of PTX, in a small module and a large one.
func BenchmarkInstrument(b *testing.B) {
	for _, copies := range []int{10, 2000} {
		module := repeatedModule(b, copies)
		lines := strings.Count(module, "\n")
		b.Run(strconv.Itoa(lines), func(b *testing.B) {
			timeItems(b, lines, func() { testkit.Must(ptx.Instrument(module, ptx.Options{}))(b) })
		})
	}
}

// BenchmarkAnalyses gives the time for one thread's event, from a recording through all trace generators.
func BenchmarkAnalyses(b *testing.B) {
	path := testkit.Path("testdata", "v1", "probes-automatic.gpulog.gz")
	records := &testkit.Records{}
	testkit.Check(b, new(files.Reader).Read(path, records))

	timeItems(b, records.Logged(), func() {
		runner := tracegen.NewRunner(gpulog.Sinks{}, tracegen.Builtin()...)
		testkit.Check(b, new(files.Reader).Read(path, runner))
	})
}
