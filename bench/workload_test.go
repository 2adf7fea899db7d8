package bench

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// These measure what we cost inside a user's program, and in its build.

var includeFlag = "-I" + testkit.Path("gpulog", "include")

// BenchmarkHostMeter times one reading of a Go meter.
func BenchmarkHostMeter(b *testing.B) {
	const readings = 10000
	dir := testkit.MemoryDir(b)
	b.Setenv("GPULOG_DIR", dir)
	folder := testkit.Must(gpulog.OpenFolder(dir, nil))(b)
	hostTime := testkit.Must(meter.New("m", meter.HostTime))(b)
	ctx := context.Background()

	emptyRing := func() { folder.Drain(gpulog.Sinks{}) }
	timePreparedItems(b, readings, emptyRing, func() {
		for range readings {
			_ = hostTime.Start(ctx)
			_ = hostTime.Stop()
		}
	})
}

// BenchmarkHostCalls times libgpulog's calls that need no GPU, under the command run.
func BenchmarkHostCalls(b *testing.B) {
	program := filepath.Join(b.TempDir(), "calls")
	library := e2e.Library(b)
	flags := []string{"-std=c++17", "-O2", includeFlag, "testdata/calls.cpp", "-o", program}
	testkit.Output(b, exec.Command("c++", append(flags, testkit.LinkTo(library)...)...))

	// The program times itself, and prints a line for each kind of call.
	for b.Loop() {
		output := e2e.Run(b, nil, "--", program).Stdout
		for line := range strings.Lines(output) {
			call, nanoseconds, _ := strings.Cut(strings.TrimSpace(line), " ")
			b.ReportMetric(parseFloat(b, nanoseconds), "ns/"+call)
		}
	}
	hideTimePerOp(b)
}

func kernelWithSites(sites int) string {
	const start = `#include <gpulog.h>
__global__ void k(gpulog_t log, float *x) {
  x[threadIdx.x] *= 2;
`
	const site = `  GPULOG_INFO(log, "%g at %u", x[threadIdx.x], threadIdx.x);
`
	return start + strings.Repeat(site, sites) + "}\n"
}

// BenchmarkSites compiles a small kernel with more and more log sites.
func BenchmarkSites(b *testing.B) {
	nvcc := testkit.Program(b, filepath.Join(os.Getenv("CUDA13_HOME"), "bin", "nvcc"))
	registersUsed := regexp.MustCompile(`Used (\d+) registers`)

	for _, sites := range []int{0, 1, 10, 100} {
		b.Run(strconv.Itoa(sites), func(b *testing.B) {
			path := testkit.File(b, "k.cu", kernelWithSites(sites))
			args := []string{"-std=c++17", "-arch=sm_90", "-cubin", "-Xptxas=-v", includeFlag, path, "-o", os.DevNull}
			for b.Loop() {
				output := testkit.Output(b, exec.Command(nvcc, args...))
				registers := registersUsed.FindStringSubmatch(output)[1]
				b.ReportMetric(parseFloat(b, registers), "registers")
			}
		})
	}
}
