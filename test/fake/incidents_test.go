package fake

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// inEachMode is inBothModes for a test that is parallel already.
func inEachMode(t *testing.T, test func(t *testing.T, mode string)) {
	t.Run("timers", func(t *testing.T) { inBothModes(t, test) })
}

func TestAStallIsNamed(t *testing.T) {
	type stall struct{ heldUp, suspects string }
	each(t, map[string]stall{
		"stream":        {"thread", "gate"},
		"legacy_stream": {"thread", "gate"},
		"own_stream":    {"thread", "gate"},
		"context":       {"thread", "gate"},
		"copy":          {"thread", "gate"},
		"unload":        {"thread", "gate"},
		"launches":      {"launches", "one of gate, "},
	}, func(t *testing.T, want stall) {
		waiter := caseName(t)
		inEachMode(t, func(t *testing.T, mode string) {
			s := scenario{name: "stuck", args: []string{waiter}}.in(mode).serve(t)
			var shown map[string]float64
			testkit.Eventually(t, "a stall that outlasts the driver's first answer", func() bool {
				shown = s.Scrape(t).By("gpu_workload_stall_seconds", "held_up", "suspects")
				return len(shown) == 1 && slices.Max(slices.Collect(maps.Values(shown))) > 3
			})
			for labels, seconds := range shown {
				// A sample of light timers can teach the library that the gate is long, and so worth a marker.
				if !strings.HasPrefix(labels, want.heldUp+" "+want.suspects) && labels != want.heldUp+" gate" {
					t.Errorf("the stall is %q, and should be %v", labels, want)
				}
				testkit.Equal(t, "its work is as old", s.Sum(t, "gpu_workload_unfinished_seconds") >= seconds, true)
			}

			s.answer()
			s.AwaitSum(t, "gpu_workload_unfinished_seconds", 0)
			testkit.Equal(t, "stalls after it", len(s.Scrape(t).By("gpu_workload_stall_seconds", "rank")), 0)
			s.answer()
			s.finish(t)
		})
	})
}

func TestHealthyProgramsRaiseNothing(t *testing.T) {
	each(t, map[string]scenario{
		"a persistent kernel":             {name: "persistent_kernel"},
		"a persistent kernel beside work": {name: "persistent_kernel", args: []string{"busy"}},
		"an idle server":                  {name: "idle_server"},
		"a long queue":                    {name: "long_queue"},
		"streams that come and go":        {name: "streams_come_and_go"},
	}, func(t *testing.T, s scenario) {
		inEachMode(t, func(t *testing.T, mode string) {
			r := s.in(mode).run(t)
			r.undisturbed(t)
			found := e2e.ReadIncidents(t, r.Path)
			testkit.Equal(t, "stalls", len(found.Stalls), 0)
			testkit.Equal(t, "crashes", len(found.Crashes), 0)

			isPersistent := s.name == "persistent_kernel"
			testkit.Equal(t, "has old work", found.Oldest > 2*time.Second, isPersistent)
			testkit.Equal(t, "work at the end", r.Progress[len(r.Progress)-1].Oldest, 0)
		})
	})
}

func onlyCrash(t *testing.T, r result) crash.Crash {
	t.Helper()
	return only(t, "crash", e2e.ReadIncidents(t, r.Path).Crashes)
}

func deviceMemory(c crash.Crash) uint64 {
	for _, m := range c.Memory {
		if m.Kind == gpulog.DeviceMemory {
			return m.Bytes
		}
	}
	return 0
}

// A kernel's first launch has markers around it, so here it is the only suspect even without GPULOG_BLAME.
func TestACrashIsNamed(t *testing.T) {
	each(t, map[string]string{"noticed": "fault", "unnoticed": "fault", "abort": "fault", "graph": "graph "},
		func(t *testing.T, want string) {
			where := caseName(t)
			inEachMode(t, func(t *testing.T, mode string) {
				c := onlyCrash(t, scenario{name: "crash", args: []string{where}}.in(mode).try(t))
				testkit.Equal(t, "cause", c.Cause, crash.IllegalAddress)
				if suspects := hang.Describe(c.Streams); !strings.HasPrefix(suspects, want) {
					t.Errorf("the suspects are %q, and should be %q", suspects, want)
				}
				testkit.Equal(t, "launches behind it", only(t, "stream", c.Streams).Behind, 100)
				testkit.Equal(t, "memory in whole MiB", deviceMemory(c)>>20, 64)
			})
		})
}

func TestBlameNamesOneLaunch(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		s := scenario{name: "stuck", args: []string{"launches"}, env: []string{"GPULOG_BLAME=1"}}.in(mode).serve(t)
		testkit.Eventually(t, "a stall in one kernel", func() bool {
			return s.Scrape(t).By("gpu_workload_stall_seconds", "suspects")["gate"] > 0
		})
		s.answer()
		s.answer()
		s.finish(t)
	})
}

func TestACrashUnderLaunchBlocking(t *testing.T) {
	t.Parallel()
	c := onlyCrash(t, scenario{name: "crash_in_turn", env: []string{"CUDA_LAUNCH_BLOCKING=1"}}.try(t))
	testkit.Equal(t, "suspects", hang.Describe(c.Streams), "fault")
}

// With no markers, the list starts at the last wait.
func TestACrashWithNoMarkers(t *testing.T) {
	t.Parallel()
	c := onlyCrash(t, scenario{name: "crash", args: []string{"noticed"}, script: "cuStreamWriteValue32_v2=801"}.try(t))
	testkit.Equal(t, "suspects", hang.Describe(c.Streams), "one of gate, 5 × shaped, fault, 100 × empty")
}

func TestACrashPastTheCapOfARecording(t *testing.T) {
	t.Parallel()
	c := onlyCrash(t, scenario{name: "crash", args: []string{"noticed"}}.try(t, "--record.max-size=1B"))
	testkit.Equal(t, "suspects", hang.Describe(c.Streams), "fault")
}

func TestAFailedAllocationIsACrashOnlyIfItEndsTheJob(t *testing.T) {
	type ending struct {
		launches, code string
		crashes        bool
	}
	each(t, map[string]ending{
		"it ends the job":             {"2", "1", true},
		"the job succeeds":            {"2", "0", false},
		"the job fails a while later": {"500", "1", false},
	}, func(t *testing.T, e ending) {
		inEachMode(t, func(t *testing.T, mode string) {
			r := scenario{name: "allocation_fails", args: []string{e.launches, e.code}}.in(mode).try(t)
			testkit.Equal(t, "faults", len(r.Faults), 1)
			if !e.crashes {
				testkit.Equal(t, "crashes", len(e2e.ReadIncidents(t, r.Path).Crashes), 0)
				return
			}
			c := onlyCrash(t, r)
			testkit.Equal(t, "cause", c.Cause, crash.OutOfMemory)
			testkit.Equal(t, "bytes asked for", c.Bytes, 1<<40)
			testkit.Equal(t, "memory in whole MiB", deviceMemory(c)>>20, 64)
		})
	})
}

func TestAKillIsToldFromAnExit(t *testing.T) {
	const killed = -1
	each(t, map[string]int{"kill": killed, "vfork": killed, "_exit": 0, "_Exit": 3}, func(t *testing.T, code int) {
		if caseName(t) == "_Exit" && *sanitizer != "" {
			t.Skip("a sanitizer stands in front of libc's _exit, and has no _Exit")
		}
		r := scenario{name: "ending", args: []string{caseName(t)}}.try(t)
		testkit.Equal(t, "exit code", r.Code, code)
		if code == killed {
			c := onlyCrash(t, r)
			testkit.Equal(t, "cause", c.Cause, crash.Killed)
			testkit.Equal(t, "in flight", hang.Describe(c.Streams), "gate")
			return
		}
		testkit.Equal(t, "crashes", len(e2e.ReadIncidents(t, r.Path).Crashes), 0)
		testkit.Equal(t, "recorded code", int(r.Progress[len(r.Progress)-1].ExitCode), code)
	})
}
