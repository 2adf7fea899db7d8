//go:build gpu

package gpu

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func runIncident(t *testing.T, c e2e.IncidentCase, mode string, env []string) {
	command := []string{"--timers", mode, "--", "python3", script("incidents.py")}
	if c.Ranks {
		command = []string{"--timers", mode, "--", "torchrun", "--standalone", "--local-addr=127.0.0.1",
			"--nproc-per-node=2", script("stragglers.py")}
	}
	if c.Blame {
		command = slices.Insert(command, 0, "--blame")
	}

	r := e2e.Try(t, env, append(command, c.Args()...)...)
	keep(t, r, c.Title(mode))
	c.Check(t, mode, r.Stderr)
	testkit.Equal(t, "messages", strings.Count(r.Stderr, "gpulog:"), 0)
	testkit.Equal(t, "losses", r.Lost(), 0)
	if c.Verdict == "" {
		testkit.Equal(t, "exit code", r.Code, 0)
	}
}

// comparesTimes reports a case that other work on the GPU would spoil.
func comparesTimes(c e2e.IncidentCase) bool { return c.Ranks && c.Args()[0] != "hang" }

func runIncidents(t *testing.T, wanted func(e2e.IncidentCase) bool, env ...string) {
	for _, c := range e2e.IncidentCases {
		for _, mode := range []string{"light", "exact"} {
			if wanted(c) {
				t.Run(c.Title(mode), func(t *testing.T) {
					t.Parallel()
					runIncident(t, c, mode, env)
				})
			}
		}
	}
}

func TestCrashesAndHangs(t *testing.T) {
	runIncidents(t, func(c e2e.IncidentCase) bool { return !comparesTimes(c) })
}

func TestStragglers(t *testing.T) {
	runIncidents(t, comparesTimes, "TURNS="+filepath.Join(t.TempDir(), "turns"))
}

func TestAStallShowsOnMetrics(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode string) {
		e := e2e.Serve(t, nil)
		env := injected(t, e.Dir, "GPULOG_MODE="+mode)
		program := testkit.Start(t, testkit.Command(env, "python3", script("incidents.py"), "spin"))
		program.Await(t, "spinning")
		began := time.Now()

		for _, family := range []string{"gpu_workload_unfinished_seconds", "gpu_workload_stall_seconds"} {
			testkit.Eventually(t, family, func() bool {
				seconds, _ := e.Scrape(t).Sum(family)
				return seconds > 0
			})
			t.Logf("%s rose after %v", family, time.Since(began).Round(10*time.Millisecond))
		}
		testkit.Equal(t, "exit code", program.Stop(0), 0)
		testkit.Equal(t, "stalls", e.Sum(t, "gpu_workload_stalls_total"), 1)
	})
}
