package fake

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

type counts = map[string]int64

func TestLaunchesAreCountedExactly(t *testing.T) {
	each(t, map[string]counts{
		"every_launch_call":       {"empty": 255, "shaped": 255, "graph": 3},
		"threads":                 {"empty": 32000},
		"four_contexts":           {"empty": 4000, "spin": 4},
		"many_sizes_and_graphs":   {"empty": 20 * 20 * 30, "shaped": 1, "graph": 5000},
		"failed_launches":         {"empty": 10},
		"captured_launches":       {"spin": 6, "empty": 6000},
		"fault":                   {"empty": 3, "fault": 1},
		"exit_behind_long_kernel": {"empty": 3, "gate": 1},
	}, func(t *testing.T, want counts) {
		for _, mode := range []string{"light", "exact"} {
			r := scenario{name: caseName(t)}.in(mode).run(t)
			r.undisturbed(t)
			testkit.Equal(t, mode+" launches", r.launches(), want)
			testkit.Equal(t, mode+" bytes", r.bytes(), counts{})
			testkit.Equal(t, mode+" timers are light", r.Light == 1, mode == "light")
		}
	})
}

func TestRefusedLaunchesAreNotCounted(t *testing.T) {
	fakesOnly(t)
	inBothModes(t, func(t *testing.T, mode string) {
		testkit.Equal(t, "launches", scenario{name: "refused_launches"}.in(mode).run(t).launches(), counts{"empty": 6000})
	})
}

// Each scenario but the last reports the bytes that it moved in each direction.
func TestCopiesAreCountedAlikeInBothModes(t *testing.T) {
	each(t, map[string]scenario{
		"every call":          {name: "every_copy_call"},
		"a batch":             {name: "batch_of_copies", args: []string{"alike"}},
		"all kinds of memory": {name: "copies_between_all_kinds"},
	}, func(t *testing.T, s scenario) {
		exact := s.run(t)
		exact.undisturbed(t)
		if len(exact.reports) > 0 {
			testkit.Equal(t, "bytes under exact timers", exact.bytes(), counts(exact.reports))
		}
		light := s.light(t)
		testkit.Equal(t, "bytes", light.bytes(), exact.bytes())
		testkit.Equal(t, "copies", light.launches(), exact.launches())
	})
}

func TestABatchInSeveralDirectionsTurnsTheTimersExact(t *testing.T) {
	t.Parallel()
	r := scenario{name: "batch_of_copies", args: []string{"mixed"}}.in("light").run(t)
	r.saidOnce(t, "exact timers")
	testkit.Equal(t, "bytes", r.bytes(), counts(r.reports))
	testkit.Equal(t, "copies", r.launches(), counts{"host_to_device": 1, "device_to_host": 1, "device_to_device": 1})
}

func TestMetricsHaveTheSameLabelsInBothModes(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		s := scenario{name: "end_by", args: []string{"exit"}}.in(mode).serve(t)
		s.finish(t)
		m := s.Scrape(t)
		testkit.Equal(t, "kernels", m.By("gpu_kernel_launches_total", "kernel"), map[string]float64{"empty": 2000})
		testkit.Equal(t, "graphs", m.By("gpu_graph_launches_total", "graph"), map[string]float64{"graph 2": 20})
		testkit.Equal(t, "bytes", m.By("gpu_memcpy_bytes_total", "direction"), map[string]float64{"memset": 2 << 20})
		testkit.Equal(t, "graphs have time", m.By("gpu_graph_seconds_total", "graph")["graph 2"] > 0, true)
	})
}

// They are more than there are events for. A real driver would not queue so many launches.
func TestLaunchesBehindALongKernelAreEstimatedOrReportedUntimed(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{name: "backlog_behind_long_kernel"}.light(t)
	testkit.Equal(t, "launches", r.launches(), counts{"gate": 1, "empty": 60000})
	testkit.Equal(t, "the long kernel was timed", len(r.samples("gate")), 1)

	// The calibration takes most of an empty kernel's time for the events' cost, as it is on an H100.
	withTime := 60000 - r.untimed()["empty"]
	r.estimated(t, "empty", time.Duration(withTime)*time.Microsecond, 0.7)
}

func TestLightTimersOnSeveralGPUs(t *testing.T) {
	t.Parallel()
	r := scenario{name: "three_gpus", script: "gpus=3"}.light(t)
	testkit.Equal(t, "bytes", r.bytes(), counts{"peer_to_peer": 5000})

	launches := map[uint8]uint32{}
	spun := map[uint8]time.Duration{}
	for _, w := range r.Kernels("spin") {
		launches[w.Device] += w.Count
		spun[w.Device] += time.Duration(w.Duration())
	}
	testkit.Equal(t, "launches", launches, map[uint8]uint32{0: 1, 1: 1, 2: 1})
	for device := range uint8(3) {
		testkit.Near(t, "seconds", spun[device].Seconds(), float64(device+1)/1000, 0.01)
	}
}

// checkTwoRounds checks the counts of the scenario "end_by".
func (r result) checkTwoRounds(t *testing.T) {
	t.Helper()
	testkit.Equal(t, "launches", r.launches(), counts{"empty": 2000, "graph": 20, "memset": 2})
	testkit.Equal(t, "bytes", r.bytes(), counts{"memset": 2 << 20})
}

func TestAbruptEndsLoseNoCount(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		for _, end := range []string{"SIGKILL", "SIGTERM", "_exit"} {
			t.Run(end, func(t *testing.T) {
				t.Parallel()
				r := scenario{name: "end_by", args: []string{end}}.in(mode).try(t)
				r.checkTwoRounds(t)
				testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Unclean})
			})
		}
	})
}

func TestCountsWaitForAnExporterThatStartsAfterTheEnd(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		dir := testkit.MemoryDir(t)
		testkit.Start(t, scenario{name: "end_by", args: []string{"SIGKILL"}}.in(mode).injected(t, dir)).Stop(0)
		exporter := e2e.Start(t, nil, "serve", "--no-device", "--dir", dir)
		exporter.AwaitSum(t, "gpu_kernel_launches_total", 2000)
		exporter.AwaitSum(t, "gpu_graph_launches_total", 20)
	})
}

// saving starts the scenario "end_by" with no exporter, and returns the file that it saves its log to.
func saving(t *testing.T, mode, end string) (*testkit.Process, string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "saved"+gpulog.Extension)
	s := scenario{name: "end_by", args: []string{end}, env: []string{"GPULOG_FILE=" + file}}
	cmd := s.in(mode).injected(t, testkit.MemoryDir(t))
	testkit.Must(cmd.StdinPipe())(t)
	return testkit.Start(t, cmd), file
}

func TestSavedLogHasAllCounts(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		program, file := saving(t, mode, "exit")
		testkit.Equal(t, "exit code", program.Stop(0), 0)
		r := recorded(t, file)
		r.checkTwoRounds(t)
		testkit.Equal(t, "graphs have time", r.nanoseconds()["graph"] > 0, true)
	})
}

// The process saves its own log, so all that can outlast a kill is what it had saved by then.
func TestSavedLogKeepsUpWithCounts(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		program, file := saving(t, mode, "waiting")
		program.Await(t, "done")
		saved := func() result {
			r := result{Result: e2e.Result{Records: &testkit.Records{}}}
			_ = new(files.Reader).Read(file, r.Records) // it has no end, which is an error
			return r
		}
		testkit.Eventually(t, "the counts to be saved", func() bool {
			launches := saved().launches()
			return launches["empty"] >= 2000 && launches["graph"] >= 20 && launches["memset"] >= 2
		})
		program.Stop(syscall.SIGKILL)
		saved().checkTwoRounds(t)
	})
}
