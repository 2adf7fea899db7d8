//go:build gpu

package gpu

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// python returns the command line of a scenario of frameworks.py.
func python(scenario string) []string { return []string{"python3", script("frameworks.py"), scenario} }

// startBare starts a scenario with nothing attached, and returns a function that waits for its standard output.
func startBare(t *testing.T, scenario string) func() string {
	var out testkit.Buffer
	cmd := testkit.Command(nil, "python3", script("frameworks.py"), scenario)
	cmd.Stdout = &out
	process := testkit.Start(t, cmd)
	return func() string {
		testkit.Equal(t, "exit code with nothing attached", process.Stop(0), 0)
		return out.String()
	}
}

// startLight starts a scenario under light timers, and returns a function that waits for its output and its records.
func startLight(t *testing.T, scenario string) func() (string, *testkit.Records) {
	var out testkit.Buffer
	recording := filepath.Join(t.TempDir(), "light"+gpulog.Extension)
	run := []string{"run", "--timers=light", "--no-device", "--web.listen-address=127.0.0.1:0", "--record", recording}
	cmd := e2e.Command(t, nil, slices.Concat(run, python(scenario))...)
	cmd.Stdout = &out
	process := testkit.Start(t, cmd)
	return func() (string, *testkit.Records) {
		testkit.Equal(t, "exit code under light timers", process.Stop(0), 0)
		r := e2e.Read(t, recording)
		testkit.Equal(t, "losses under light timers", r.Lost(), 0)
		testkit.Equal(t, "launches were sampled", len(r.Samples) > 0, true)
		return out.String(), r
	}
}

func TestFrameworksGiveTheSameResultsAndCounts(t *testing.T) {
	t.Parallel()
	scenarios := []string{"compiled", "graphed", "loader", "with_jax", "jax_guest", "with_cupy", "with_triton"}
	for _, scenario := range scenarios {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			awaitBare := startBare(t, scenario)
			awaitLight := startLight(t, scenario)
			r := underRun(t, nil, python(scenario))
			bareOutput := awaitBare()
			lightOutput, light := awaitLight()
			testkit.Equal(t, "output under exact timers", r.Stdout, bareOutput)
			testkit.Equal(t, "output under light timers", lightOutput, bareOutput)
			t.Logf("%.70s %d records; %v", r.Stdout, len(r.Work), r.Capture)
			keep(t, r, scenario)

			if len(r.Work) == 0 || r.Lost() != 0 || slices.Contains(r.Exits, gpulog.Unclean) {
				t.Fatalf("%d records, %d lost, exits %v", len(r.Work), r.Lost(), r.Exits)
			}
			if scenario != "compiled" { // which launches kernels to tune them, as often as their times suggest
				testkit.Equal(t, "counts under light timers", tallyOf(light).Counts(), tallyOf(r.Records).Counts())
			}
			if scenario == "jax_guest" {
				launches := slices.Collect(maps.Values(count(r.Names)))
				testkit.Equal(t, "the most launches of one kernel", slices.Max(launches), 50)
			}
		})
	}
}

func TestCountsEqualTorchProfilers(t *testing.T) {
	t.Parallel()
	profilerOutput := startBare(t, "profiled")
	bareOutput := startBare(t, "eager")
	collector := testkit.NewCollector(t)
	// The sleep keeps the exporter serving.
	e := e2e.Start(t, collector.Env, "run", "--", "sh", "-c", strings.Join(python("eager"), " ")+"; echo ended; sleep 600")

	var byRawName map[string]float64
	testkit.Check(t, json.Unmarshal([]byte(profilerOutput()), &byRawName))
	want := map[string]float64{}
	for name, launches := range byRawName {
		want[kernelname.Label(name)] += launches
	}

	e.Await(t, "ended")
	e.AwaitSum(t, "gpu_workload_processes", 0)
	testkit.Equal(t, "launches", e.Scrape(t).By("gpu_kernel_launches_total", "kernel"), want)

	e.Stop(syscall.SIGTERM)
	testkit.Contains(t, e.Out.String(), bareOutput())
	for label := range want {
		testkit.Equal(t, "spans of "+label, len(collector.Named(label)) > 0, true)
	}
}

// torch.profiler shares CUPTI with us, and gives it a clock of its own. Neither must lose anything by that.
func TestTorchProfilerAsGuest(t *testing.T) {
	bareOutput := startBare(t, "guest")()
	t.Log(bareOutput)
	report := filepath.Join(t.TempDir(), "spins.json")
	reportTo := "SPIN_REPORT=" + report

	r := underRun(t, []string{reportTo}, python("guest"))
	testkit.Equal(t, "its events under run", r.Stdout, bareOutput)
	keep(t, r, "guest")
	checkGuestRun(t, r.Records, report)

	e := serveRecording(t)
	out := output(t, injected(t, e.Dir, reportTo), "python3", script("frameworks.py"), "guest")
	testkit.Contains(t, out, bareOutput)
	checkGuestRun(t, e.records(t), report)
}

// Light timers are exact while the profiler runs. No launch may be missed or counted twice as they change.
func TestTorchProfilerBesideLightTimers(t *testing.T) {
	t.Parallel()
	awaitBare := startBare(t, "guest")
	out, r := startLight(t, "guest")()
	testkit.Equal(t, "the profiler's events", out, awaitBare())
	testkit.Equal(t, "spins", launchesOf(r, "spin_kernel"), guestSpins)
	testkit.Equal(t, "graph launches", graphLaunches(r), guestGraphLaunches)
}

// What the scenario "guest" does.
const (
	guestStretches     = 7 // of work: before and during each of three profiles, and after the last
	guestGraphLaunches = guestStretches * 30
	guestSpins         = guestStretches * 15
)

// spinReport is what the scenario "guest" knows of its spin kernels, in the order of their launches.
type spinReport struct {
	Launched     []int64 // the wall clock before each launch
	Finished     []int64 // the wall clock once the program had waited for it
	Microseconds float64 // the median length, by torch.profiler
}

// checkGuestRun checks our records of the scenario "guest" against its own report.
func checkGuestRun(t *testing.T, r *testkit.Records, reportPath string) {
	var report spinReport
	testkit.Check(t, json.Unmarshal([]byte(testkit.ReadFile(t, reportPath)), &report))

	var spins []gpulog.Work
	for _, work := range r.Work {
		if strings.Contains(kernelname.OfWork(r.Process, &work).Full(), "spin_kernel") {
			spins = append(spins, work)
		}
	}

	testkit.Equal(t, "graph launches", graphLaunches(r), guestGraphLaunches)
	testkit.Equal(t, "losses", r.Lost(), 0)
	if len(spins) != guestSpins || len(spins) != len(report.Launched) {
		t.Fatalf("%d spins were recorded and %d launched, want %d", len(spins), len(report.Launched), guestSpins)
	}
	sortByLaunch(spins)
	checkSpinTimes(t, spins, report)
}

// checkSpinTimes checks that each spin lies between the wall-clock readings that the program took around it.
func checkSpinTimes(t *testing.T, spins []gpulog.Work, report spinReport) {
	// CUPTI's own conversion of the device's clock has been seen to be off by 0.2 ms.
	const tolerance = 2 * time.Millisecond

	var afterLaunch, beforeFinish []time.Duration
	for i, spin := range spins {
		testkit.Near(t, fmt.Sprintf("spin %d's nanoseconds", i), float64(spin.Duration()), report.Microseconds*1e3, 0.02)

		afterLaunch = append(afterLaunch, time.Duration(spin.Start-report.Launched[i]))
		beforeFinish = append(beforeFinish, time.Duration(report.Finished[i]-spin.End))
		if afterLaunch[i] < -tolerance || beforeFinish[i] < -tolerance {
			t.Errorf("spin %d starts %v after its launch, and ends %v before the wait for it returned",
				i, afterLaunch[i], beforeFinish[i])
		}
	}
	t.Logf("a spin takes %g µs; the least margins are %v after a launch and %v before a wait returned",
		report.Microseconds, slices.Min(afterLaunch), slices.Min(beforeFinish))
}
