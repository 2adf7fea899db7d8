package bench

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// writeTrace makes a trace in the profiler's layout, with real kernel names, and returns its path.
func writeTrace(b *testing.B, launches int) string {
	// The template has the five events of a typical launch. It takes a time, an id, a kernel's name and its duration.
	template := testkit.ReadFile(b, testkit.Path("bench", "testdata", "launch.json.txt"))
	namesPath := testkit.Path("internal", "analysis", "kernelname", "testdata", "names.txt")
	names := strings.Fields(testkit.ReadFile(b, namesPath))

	path := filepath.Join(b.TempDir(), "trace.json")
	file := testkit.Must(os.Create(path))(b)
	out := bufio.NewWriter(file) // it keeps any error for Flush

	_, _ = out.WriteString("{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [\n")
	for i := range launches {
		microseconds := 2413669097444 + 20*i
		duration := 1 + i%17
		_, _ = fmt.Fprintf(out, template, microseconds, i, names[i%len(names)], duration)
	}
	_, _ = out.WriteString("  {}]\n}\n")

	testkit.Check(b, out.Flush())
	testkit.Check(b, file.Close())
	return path
}

// timeCommand also reports the most memory that any run of the command had resident.
func timeCommand(b *testing.B, newCommand func() *exec.Cmd) {
	var peakKiB int64
	for b.Loop() {
		cmd := newCommand()
		testkit.Check(b, cmd.Run())
		if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
			peakKiB = max(peakKiB, usage.Maxrss)
		}
	}
	b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
}

// BenchmarkTrace takes a PyTorch profiler trace to metrics. The baseline is Python, which only loads it.
// Run it by itself, since a child's peak memory is never below this process's own.
func BenchmarkTrace(b *testing.B) {
	for _, launches := range []int{5000, 200000, 750000} {
		compareWithPython(b, writeTrace(b, launches))
	}
}

// BenchmarkJAX is the same for a real trace of JAX, and for one with its events many times over.
func BenchmarkJAX(b *testing.B) {
	file := testkit.Must(os.Open(testkit.Path("internal", "source", "chrometrace", "testdata", "jax.json.gz")))(b)
	defer file.Close()
	trace := testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(file))(b)))(b)
	first := bytes.Index(trace, []byte(`{"ph":"X"`))
	end := bytes.LastIndex(trace, []byte("{}]"))

	for _, repeats := range []int{1, 1000} {
		parts := []io.Reader{bytes.NewReader(trace[:first])}
		for range repeats {
			parts = append(parts, bytes.NewReader(trace[first:end]))
		}
		parts = append(parts, bytes.NewReader(trace[end:]))

		out := testkit.Must(os.Create(filepath.Join(b.TempDir(), "trace.json")))(b)
		testkit.Must(io.Copy(out, io.MultiReader(parts...)))(b)
		testkit.Check(b, out.Close())
		compareWithPython(b, out.Name())
	}
}

func compareWithPython(b *testing.B, path string) {
	// os._exit spares Python the time that it would take to free the trace.
	const loadJSON = "import json, os, sys; json.load(open(sys.argv[1])); os._exit(0)"
	e2e.Binary(b) // builds it before the timing starts
	size := fmt.Sprintf("%.1f MB", float64(testkit.Must(os.Stat(path))(b).Size())/1e6)

	b.Run(size+"/to metrics", func(b *testing.B) {
		timeCommand(b, func() *exec.Cmd { return e2e.Command(b, nil, "dump", "--format=metrics", path) })
	})
	b.Run(size+"/json.load", func(b *testing.B) {
		python := testkit.Program(b, "python3")
		timeCommand(b, func() *exec.Cmd { return exec.Command(python, "-c", loadJSON, path) })
	})
}
