// Package commands tests the real binary from outside, as its users call it.
package commands

import (
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func fixture(name string) string { return testkit.Path("testdata", "v1", name+".gpulog.gz") }

// output runs a command that must succeed.
func output(t *testing.T, args ...string) string {
	t.Helper()
	return testkit.Output(t, e2e.Command(t, nil, args...))
}

// fails runs a command that must end with a code, and say something.
func fails(t *testing.T, code int, says string, args ...string) {
	t.Helper()
	cmd := e2e.Command(t, nil, args...)
	out, _ := cmd.CombinedOutput()
	testkit.Equal(t, "exit code of "+strings.Join(args, " "), cmd.ProcessState.ExitCode(), code)
	testkit.Contains(t, string(out), says)
}

// produce leaves the log of a process that launched n kernels, one after another, and logged n errors.
func produce(t *testing.T, dir string, facts gpulog.Facts, n int, each time.Duration) {
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir, Facts: facts}))(t)
	site := &gpulog.Site{ID: 1, File: "k.cu", Format: strings.Repeat("bad ", 50), Level: gpulog.Error}
	start := int64(1e18)
	for range n {
		end := start + each.Nanoseconds()
		w.Write(&gpulog.Batch{
			Work: []gpulog.Work{{Name: w.Name("gemm"), Count: 1, Start: start, End: end}},
			Logs: []gpulog.Log{{Site: site, Origin: gpulog.Origin{Mask: 1}}},
		})
		start = end
	}
	testkit.Check(t, w.Close())
}
