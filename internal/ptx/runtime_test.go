package ptx

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func cudaTool(t *testing.T, version, name string) string {
	return testkit.Program(t, filepath.Join(os.Getenv("CUDA"+version+"_HOME"), "bin", name))
}

// The runtime is built with CUDA 12, the last that knows sm_70.
func TestRuntimeIsCurrent(t *testing.T) {
	out := filepath.Join(t.TempDir(), "probes.ptx")
	testkit.Output(t, testkit.Command(nil, cudaTool(t, "12", "nvcc"), "-std=c++17", "-arch=sm_70", "-rdc=true", "-ptx",
		"-I", testkit.Path("gpulog", "include"), "runtime/probes.cu", "-o", out))
	_, body, _ := strings.Cut(string(testkit.Must(os.ReadFile(out))(t)), ".address_size 64\n")
	// Names get a prefix of their own, since the kernel may have been built with the same header.
	body = regexp.MustCompile(`\b_Z`).ReplaceAllString(body, "gpulog_Z")
	body = regexp.MustCompile(`(?m)^\.(weak|visible) \.func`).ReplaceAllString(body, ".func")
	body = regexp.MustCompile(`(?m)^\.weak |[ \t]*//.*|[ \t]+$`).ReplaceAllString(body, "")
	body = regexp.MustCompile(`\n+`).ReplaceAllString(body, "\n")
	testkit.Golden(t, "runtime/probes.ptx", "// Generated from probes.cu. Do not edit."+body)
}
