package commands

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestGoldenScrape(t *testing.T) {
	e := e2e.Start(t, nil, "replay", fixture("basics"), fixture("gates"), fixture("meters"), fixture("graph-error"))
	response := testkit.Must(http.Get(e.URL()))(t)
	defer func() { _ = response.Body.Close() }()
	scrape := string(testkit.Must(io.ReadAll(response.Body))(t))
	varying := regexp.MustCompile(`(?m)^(# \w+ )?(process_|gpu_exporter_(build_info|export|memory)).*\n`)
	testkit.Golden(t, "testdata/scrape.txt", varying.ReplaceAllString(scrape, ""))

	lint := exec.Command(testkit.Program(t, "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(scrape)
	testkit.Equal(t, "what promtool says", testkit.Output(t, lint), "")
}

func TestDumpInEachFormat(t *testing.T) {
	for line := range strings.Lines(output(t, "dump", "--format=json", fixture("gates"))) {
		if !json.Valid([]byte(line)) {
			t.Fatalf("not JSON: %s", line)
		}
	}
	testkit.Contains(t, output(t, "dump", fixture("log-file")), "named step=3")
	testkit.Contains(t, output(t, "dump", "--format=perfetto", fixture("meters")), `"traceEvents"`)
	testkit.Contains(t, output(t, "dump", "--format=summary", fixture("graph-error")), "≈ replayed", "estimated")
	testkit.Contains(t, output(t, "dump", fixture("probes-automatic")), "bank_conflicts")

	whole := testkit.ReadFile(t, fixture("graph-error"))
	cut := testkit.File(t, "cut.gz", whole[:len(whole)/2])
	fails(t, 1, "offset", "dump", "--format=metrics", cut)
	fails(t, 1, "gpu_graph_launches_total{", "dump", "--format=metrics", cut)
	fails(t, 1, "not a log file", "dump", testkit.Path("LICENSE"))
}

func TestInstrument(t *testing.T) {
	kernels := testkit.Path("internal", "ptx", "testdata", "kernels.ptx")
	testkit.Contains(t, output(t, "instrument", "--watch=0:64", kernels), "kernels instrumented", ".entry")
	fails(t, 1, "line 2", "instrument", testkit.File(t, "bad.ptx", ".version 8.0\n.entry k( {\n"))
}
