package commands

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestATraceFromAPipeHasItsRankAndDate(t *testing.T) {
	cmd := e2e.Command(t, []string{"TZ=UTC"}, "dump", "--format=json", "-")
	cmd.Stdin = strings.NewReader(`{
		"traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "ts": 0, "dur": 1}],
		"distributedInfo": {"rank": 3},
		"baseTimeNanoseconds": 1798761600000000000
	}`)
	testkit.Contains(t, testkit.Output(t, cmd), `"rank":"3"`, "2027-01-01T00:00:00")
}

func TestEndlessPTXIsRefused(t *testing.T) {
	cmd := e2e.Command(t, nil, "instrument", "/dev/stdin")
	cmd.Stdin = testkit.Endless("", " ")
	out, _ := cmd.CombinedOutput()
	testkit.Equal(t, "exit status", cmd.ProcessState.ExitCode(), 1)
	testkit.Contains(t, string(out), "the PTX is over the limit of 64 MiB")
}
