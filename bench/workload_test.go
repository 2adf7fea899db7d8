package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

var include = "-I" + testkit.Path("gpulog", "include")

// BenchmarkHostCalls times libgpulog's calls that need no GPU, under `run`.
func BenchmarkHostCalls(b *testing.B) {
	program, library := filepath.Join(b.TempDir(), "calls"), e2e.Library(b)
	testkit.Output(b, exec.Command("c++", "-std=c++17", "-O2", include, "testdata/calls.cpp", "-o", program, library, "-Wl,-rpath,"+filepath.Dir(library)))
	for b.Loop() {
		for line := range strings.Lines(e2e.Run(b, nil, "--", program).Stdout) {
			unit, ns, _ := strings.Cut(strings.TrimSpace(line), " ")
			b.ReportMetric(testkit.Must(strconv.ParseFloat(ns, 64))(b), "ns/"+unit)
		}
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSites compiles a small kernel with more and more log sites.
func BenchmarkSites(b *testing.B) {
	nvcc := testkit.Program(b, filepath.Join(os.Getenv("CUDA13_HOME"), "bin", "nvcc"))
	for _, sites := range []int{0, 1, 10, 100} {
		source := "#include <gpulog.h>\n__global__ void k(gpulog_t log, float *x) {\n  x[threadIdx.x] *= 2;\n" +
			strings.Repeat(`  GPULOG_INFO(log, "%g at %u", x[threadIdx.x], threadIdx.x);`+"\n", sites) + "}\n"
		b.Run(fmt.Sprint(sites), func(b *testing.B) {
			for path := testkit.File(b, "k.cu", source); b.Loop(); {
				said := testkit.Output(b, exec.Command(nvcc, "-std=c++17", "-arch=sm_90", "-cubin", "-Xptxas=-v", include, path, "-o", os.DevNull))
				b.ReportMetric(testkit.Must(strconv.ParseFloat(regexp.MustCompile(`Used (\d+) registers`).FindStringSubmatch(said)[1], 64))(b), "registers")
			}
		})
	}
}
