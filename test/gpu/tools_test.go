//go:build gpu

package gpu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// checkProfilers runs a scenario of tools.py, whose profilers must see what is wanted while every addition is counted.
func checkProfilers(t *testing.T, env []string, scenario, want string, additions int) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		command := []string{"python3", script("tools.py"), scenario}
		r := underRun(t, append([]string{"GPULOG_TIMERS=" + mode}, env...), command)
		testkit.Equal(t, "what the profilers saw", strings.TrimSpace(r.Stdout), want)
		testkit.Equal(t, "capture", r.Capture, gpulog.Capturing)
		testkit.Equal(t, "additions", launchesOf(r.Records, "_add"), additions)
	})
}

// Proton loads Triton's own copy of CUPTI, which is of another major version than PyTorch's.
func TestProtonAsGuest(t *testing.T) {
	checkProfilers(t, nil, "proton_then_torch", `[{"step": 10}, {"step": 10}, 10]`, 40)
}

func TestTorchProfilerThatTearsCUPTIDown(t *testing.T) {
	checkProfilers(t, []string{"TEARDOWN_CUPTI=1"}, "torn_down", "[10, 10, 10]", 60)
}

// compileTool builds tools.cu with some flags, and returns the program's path.
func compileTool(t *testing.T, flags ...string) string {
	program := filepath.Join(t.TempDir(), "tool")
	args := append([]string{"-arch=native", "-o", program, script("tools.cu"), "-lcuda"}, flags...)
	output(t, nil, testkit.Program(t, "nvcc"), args...)
	return program
}

func TestStaticallyLinkedProfiler(t *testing.T) {
	t.Parallel()
	program := compileTool(t, "-DPROFILER", "-lcupti_static")
	inEachMode(t, func(t *testing.T, mode string) {
		r := underRun(t, []string{"GPULOG_TIMERS=" + mode}, []string{program})
		testkit.Equal(t, "its kernels", r.Stdout, "10\n")
		testkit.Equal(t, "capture", r.Capture, gpulog.Yielded)
		testkit.Contains(t, r.Stderr, "statically linked CUPTI")
	})
}

// The GPU writes one dump at a time, so these do not run side by side.
func TestCoreDumpIsWritten(t *testing.T) {
	for mode, asking := range map[string]struct{ env, flags []string }{
		"light": {env: []string{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1"}},
		"exact": {flags: []string{"-DASKS_FOR_DUMP"}},
	} {
		t.Run(mode, func(t *testing.T) {
			dump := filepath.Join(t.TempDir(), "dump")
			env := append([]string{"GPULOG_TIMERS=" + mode, "CUDA_COREDUMP_FILE=" + dump}, asking.env...)
			r := e2e.Try(t, env, "--", compileTool(t, asking.flags...))
			testkit.Equal(t, "capture", r.Capture, gpulog.Yielded)
			testkit.Equal(t, "messages about it", strings.Count(r.Stderr, "core dumps"), 1)
			content := testkit.Must(os.ReadFile(dump))(t)
			t.Logf("the dump has %d bytes", len(content))
			testkit.Equal(t, "it is an ELF file", strings.HasPrefix(string(content), "\x7fELF"), true)
		})
	}
}
