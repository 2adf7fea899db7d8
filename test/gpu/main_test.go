//go:build gpu

package gpu

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

var (
	long = flag.Bool("long", false, "log for two minutes, and make 50 million launches")
	save = flag.String("save", "", "a folder for new recordings")
)

func TestMain(m *testing.M) { e2e.Main(m) }

func built(name string) string { return testkit.Path("build", "gpu", name) }

func script(name string) string { return testkit.Path("test", "gpu", "programs", name) }

func optional(t *testing.T, name string) string {
	if _, err := os.Stat(built(name)); err != nil {
		t.Skip("building it needs CUDA 12")
	}
	return built(name)
}

// injected is the environment that the sidecar gives a workload.
func injected(t *testing.T, dir string, more ...string) []string {
	return append(more, "GPULOG_DIR="+dir, "CUDA_INJECTION64_PATH="+e2e.Library(t))
}

// paused is a program that waits at pause_at.
type paused struct {
	*testkit.Process
	input io.Writer
}

func startPaused(t *testing.T, env []string, program string, args ...string) paused {
	cmd := testkit.Command(env, built(program), args...)
	input := testkit.Must(cmd.StdinPipe())(t)
	return paused{testkit.Start(t, cmd), input}
}

func (p paused) resume() { _, _ = io.WriteString(p.input, "\n") }

// scan reads the last line of some output.
func scan(t *testing.T, output string, values ...any) {
	t.Helper()
	output = strings.TrimSpace(output)
	if _, err := fmt.Sscan(output[strings.LastIndexByte(output, '\n')+1:], values...); err != nil {
		t.Fatalf("%v in %q", err, output)
	}
}

func count[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, v := range values {
		counts[v]++
	}
	return counts
}
