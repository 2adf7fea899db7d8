//go:build gpu

package gpu

import (
	"io"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// server is a scenario of serving.py, which repeats a request until it is stopped.
type server struct {
	*testkit.Process
	input io.Closer
}

// startServer returns once the first request has been served.
func startServer(t *testing.T, env []string, scenario string) server {
	cmd := testkit.Command(env, "python3", script("serving.py"), scenario)
	input := testkit.Must(cmd.StdinPipe())(t)
	s := server{Process: testkit.Start(t, cmd), input: input}
	s.Await(t, "serving")
	return s
}

// stop returns how many requests were served.
func (s server) stop(t *testing.T) (requests int) {
	t.Helper()
	testkit.Check(t, s.input.Close())
	testkit.Equal(t, "exit code", s.Stop(0), 0)
	scan(t, s.Out.String(), &requests)
	return requests
}

func setExactFor(t *testing.T, dir, length string) {
	t.Helper()
	testkit.Output(t, e2e.Command(t, nil, "control", "--dir", dir, "--timers", "exact", "--for", length))
}

func awaitMode(t *testing.T, e *e2e.Exporter, mode string) {
	t.Helper()
	testkit.Eventually(t, mode+" timers", func() bool {
		return e.Scrape(t).By("gpu_workload_timed_processes", "mode")[mode] == 1
	})
}
