package fake

import (
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// exactly returns how many launches of a kernel have a record of their own, with times.
func (r result) exactly(kernel string) int {
	other := func(w gpulog.Work) bool { return w.Flags&(gpulog.Estimated|gpulog.Untimed|gpulog.SampledNode) != 0 }
	return len(slices.DeleteFunc(r.Kernels(kernel), other))
}

func TestTheEnvironmentChoosesTheMode(t *testing.T) {
	type modeCase struct {
		env   []string
		light bool
	}
	each(t, map[string]modeCase{
		"nothing":           {light: true},
		"on":                {env: []string{"GPULOG_TIMERS=on"}, light: true},
		"exact":             {env: []string{"GPULOG_TIMERS=exact"}},
		"light before mode": {env: []string{"GPULOG_TIMERS=light", "GPULOG_MODE=exact"}, light: true},
		"blocking launches": {env: []string{"CUDA_LAUNCH_BLOCKING=1"}},
		"no blocking":       {env: []string{"CUDA_LAUNCH_BLOCKING=0"}, light: true},
		"nodes":             {env: []string{"GPULOG_GRAPHS=nodes"}},
	}, func(t *testing.T, c modeCase) {
		s, recording := scenario{name: "ten_kernels", env: append([]string{"GPULOG_MODE="}, c.env...)}.serveAndRecord(t)
		s.finish(t)
		r := recording()
		testkit.Equal(t, "launches", r.launches(), counts{"empty": 10})
		testkit.Equal(t, "light", r.Light == 1, c.light)
		testkit.Equal(t, "each launch has a record", r.exactly("empty") == 10, !c.light)
	})
}

func TestPausingLightTimers(t *testing.T) {
	each(t, map[string]int64{"on": 1 + 4, "paused": 4}, func(t *testing.T, launches int64) {
		timers := "GPULOG_TIMERS=" + caseName(t)
		r := scenario{program: metered, name: "pause_and_resume", env: []string{timers}}.light(t)
		testkit.Equal(t, "launches", r.launches(), counts{"empty": launches})
	})
}

func TestAGraphMadeWhileLightTimersPauseIsCounted(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "graph_made_while_paused"}.light(t)
	testkit.Equal(t, "launches", r.graphLaunches(), []int{2})
}

func TestAProcessThatLogsGoesExact(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "log_opened_between_launches"}.in("light").run(t)
	r.undisturbed(t)
	testkit.Equal(t, "light", r.Light, 0)
	testkit.Equal(t, "launches", r.launches(), counts{"empty": 100, "shaped": 10, "graph": 6})
	testkit.Equal(t, "records of the launches before", r.exactly("empty"), 0)
	testkit.Equal(t, "records of the launches after", r.exactly("shaped"), 10)
}

func TestGuestsBesideLightTimers(t *testing.T) {
	each(t, map[string]guest{
		"records":   recordingGuest,
		"callbacks": subscribingGuest,
		"dlsym":     {name: "guest_by_dlsym", want: tenKernels},
		"twice":     {name: "guest_twice", want: reports{"first": 10, "second": 5}},
		"finalize":  {name: "guest_that_finalizes", want: tenKernels},
	}, func(t *testing.T, g guest) {
		r := g.linked(t).light(t)
		testkit.Equal(t, "the guest's reports", r.reports, g.want)
		testkit.Equal(t, "our launches", r.launches()["empty"], 20)
	})
}

func TestAGuestThatComesAndGoesKeepsCountsExact(t *testing.T) {
	t.Parallel()
	r := scenario{program: profiled, name: "guest_beside_threads"}.light(t)
	rounds := r.reports["rounds"]
	testkit.Equal(t, "the fewest kernels that the guest saw, up to its own ten", r.reports["fewest kernels"], 10)
	testkit.Equal(t, "launches", r.launches(), counts{"empty": 100, "shaped": 10 * rounds, "graph": rounds})
}

func TestALaunchThatOutlastsAGuestIsCountedOnce(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{program: profiled, name: "guest_within_one_launch"}.light(t)
	testkit.Equal(t, "launches", r.launches(), counts{"gate": 1, "shaped": 1})
}

func TestAPrimerThatCUPTIRecordsIsNotCounted(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{program: profiled, name: "guest_before_a_primer"}.light(t)
	testkit.Equal(t, "launches", r.launches(), counts{"empty": 10, "memset": 1})
}

func TestPausingLightTimersWhileGraphsAreLaunched(t *testing.T) {
	t.Parallel()
	launches := scenario{name: "graphs_while_switching"}.light(t).graphLaunches()
	testkit.Equal(t, "launches of the last graph", launches[max(0, len(launches)-1):], []int{100})
}

// control asks the session's process to change its timers.
func (s session) control(t *testing.T, flags ...string) {
	t.Helper()
	testkit.Output(t, e2e.Command(t, nil, append([]string{"control", "--dir", s.Dir, "--timers"}, flags...)...))
}

// awaitMode waits until the process is in a mode, and then until some more of its kernels have been counted.
func (s session) awaitMode(t *testing.T, mode string) {
	t.Helper()
	testkit.Eventually(t, mode+" timers", func() bool {
		return s.Scrape(t).By("gpu_workload_timed_processes", "mode")[mode] == 1
	})
	launches := func() float64 { return s.Scrape(t).By("gpu_kernel_launches_total", "kernel")["other_spin"] }
	before := launches()
	testkit.Eventually(t, "more launches", func() bool { return launches() > before })
}

func TestSwitchingModesKeepsCountsExact(t *testing.T) {
	inBothModes(t, func(t *testing.T, first string) {
		s, recording := scenario{name: "rounds_on_threads"}.in(first).serveAndRecord(t)
		s.awaitMode(t, first)
		for _, mode := range []string{"light", "exact", "light"} {
			s.control(t, mode)
			s.awaitMode(t, mode)
		}
		for range 5 { // too quickly for each to take effect
			s.control(t, "exact")
			s.control(t, "light")
		}
		s.answer()
		rounds := s.finish(t)["rounds"]

		r := recording()
		testkit.Equal(t, "launches", r.launches(), counts{"memset": rounds, "other_spin": rounds, "graph": 5 * rounds})
		testkit.Equal(t, "bytes", r.bytes(), counts{"memset": 1000 * rounds})
		testkit.Equal(t, "some launches have records", r.exactly("other_spin") > 0, true)
		testkit.Equal(t, "some were sampled", len(r.samples("other_spin")) > 0, true)
		testkit.Equal(t, "messages", messages(s.program.Out.String()), nil)
		testkit.Equal(t, "lost records", r.Lost(), 0)
	})
}

func TestAWindowOfExactTimersEndsByItself(t *testing.T) {
	t.Parallel()
	s, recording := scenario{name: "rounds_on_threads"}.in("light").serveAndRecord(t)
	s.awaitMode(t, "light")
	s.control(t, "exact", "--for", "500ms")
	testkit.Eventually(t, "the kernels of graphs", func() bool {
		return s.Scrape(t).By("gpu_graph_kernel_seconds_total", "kernel")["spin"] > 0
	})
	s.awaitMode(t, "light")
	s.answer()
	rounds := s.finish(t)["rounds"]

	r := recording()
	testkit.Equal(t, "launches", r.launches(), counts{"memset": rounds, "other_spin": rounds, "graph": 5 * rounds})
	testkit.Equal(t, "some launches have records", r.exactly("other_spin") > 0, true)
}
