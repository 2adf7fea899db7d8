package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// BenchmarkStacks times the reading of a stack inside a workload, beside Python's traceback or libc's backtrace.
func BenchmarkStacks(b *testing.B) {
	walker := filepath.Join(b.TempDir(), library.Name)
	testkit.Check(b, library.Build(walker, testkit.Path("bench", "testdata", "stacks.c")))

	for _, depth := range []int{10, 50, 250} {
		for _, version := range []string{"3.10", "3.11", "3.12", "3.13", "3.14"} {
			b.Run(fmt.Sprintf("python%s/%d", version, depth), func(b *testing.B) {
				python := testkit.Program(b, filepath.Join(os.Getenv("GPU_EXPORTER_TOOLS"), "python"+version, "bin", "python"))
				reportOwnTimes(b, python, "testdata/stacks.py", walker, strconv.Itoa(depth))
			})
		}
		b.Run(fmt.Sprintf("native/%d", depth), func(b *testing.B) {
			program := filepath.Join(b.TempDir(), "stacks")
			flags := []string{"-std=c++17", "-O2", fmt.Sprint("-DDEPTH=", depth), "testdata/stacks.cpp", "-o", program}
			testkit.Output(b, exec.Command("c++", append(flags, testkit.LinkTo(walker)...)...))
			reportOwnTimes(b, program)
		})
	}
}

// reportOwnTimes runs a program that prints names, each with a number of nanoseconds.
func reportOwnTimes(b *testing.B, program string, args ...string) {
	env := []string{"GPULOG_DIR=" + testkit.MemoryDir(b)}
	for b.Loop() {
		for line := range strings.Lines(testkit.Output(b, testkit.Command(env, program, args...))) {
			name, nanoseconds, _ := strings.Cut(strings.TrimSpace(line), " ")
			b.ReportMetric(parseFloat(b, nanoseconds), "ns/"+name)
		}
	}
	hideTimePerOp(b)
}
