package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// writeTrace makes a trace in the profiler's layout, with its usual mix of events and real kernel names.
func writeTrace(b *testing.B, launches int) string {
	names := strings.Fields(string(testkit.Must(os.ReadFile(testkit.Path("internal", "analysis", "kernelname", "testdata", "names.txt")))(b)))
	path := filepath.Join(b.TempDir(), "trace.json")
	file := testkit.Must(os.Create(path))(b)
	out := bufio.NewWriter(file)
	_, _ = out.WriteString("{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [")
	for i := range launches {
		_, _ = fmt.Fprintf(out, `
  {
    "ph": "X", "cat": "cpu_op", "name": "aten::add", "pid": 4242, "tid": 4242,
    "ts": %[1]d.125, "dur": 12.250,
    "args": {
      "External id": %[2]d,"Record function id": 0, "Sequence number": %[2]d, "Fwd thread id": 0, "Ev Idx": %[2]d
    }
  },
  {
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 4242, "tid": 4242,
    "ts": %[1]d.500, "dur": 4.750,
    "args": {
      "External id": %[2]d, "cbid": 211, "correlation": %[2]d
    }
  },
  {
    "ph": "s", "id": %[2]d, "pid": 4242, "tid": 4242, "ts": %[1]d.500,
    "cat": "ac2g", "name": "ac2g"
  },
  {
    "ph": "X", "cat": "kernel", "name": "%[3]s", "pid": 0, "tid": 7,
    "ts": %[1]d.750, "dur": %[4]d.312,
    "args": {
      "External id": %[2]d, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": %[2]d, "registers per thread": 32, "shared memory": 0, "blocks per SM": 0.484848, "warps per SM": 3.878788, "grid": [64, 1, 1], "block": [256, 1, 1], "est. achieved occupancy %%": 6
    }
  },
  {
    "ph": "f", "id": %[2]d, "pid": 0, "tid": 7, "ts": %[1]d.750,
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  },`, 2413669097444+20*i, i, names[i%len(names)], 1+i%17)
	}
	_, _ = out.WriteString("\n  {}]\n}\n")
	testkit.Check(b, out.Flush())
	testkit.Check(b, file.Close())
	return path
}

func timeCommand(b *testing.B, command func() *exec.Cmd) {
	var peak int64
	for b.Loop() {
		cmd := command()
		testkit.Check(b, cmd.Run())
		if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
			peak = max(peak, usage.Maxrss)
		}
	}
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
}

// BenchmarkTrace should run by itself: a child's peak memory is never below this process's own.
func BenchmarkTrace(b *testing.B) {
	for _, launches := range []int{5000, 200000, 750000} {
		path := writeTrace(b, launches)
		size := fmt.Sprint(testkit.Must(os.Stat(path))(b).Size()/1e6, " MB")
		e2e.Binary(b)
		b.Run(size+"/to metrics", func(b *testing.B) {
			timeCommand(b, func() *exec.Cmd { return e2e.Command(b, nil, "dump", "--format=metrics", path) })
		})
		b.Run(size+"/json.load", func(b *testing.B) {
			timeCommand(b, func() *exec.Cmd {
				return exec.Command(testkit.Program(b, "python3"), "-c", "import json, os, sys; json.load(open(sys.argv[1])); os._exit(0)", path)
			})
		})
	}
}
