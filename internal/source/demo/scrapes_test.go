package demo

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	kernelSeconds  = "gpu_workload_kernel_seconds_total"
	busySeconds    = "gpu_workload_busy_seconds_total"
	idleSeconds    = "gpu_workload_idle_seconds_total"
	elapsedSeconds = "gpu_workload_elapsed_seconds_total"
	joules         = "gpu_device_energy_joules_total"

	scrapeInterval = 5 * time.Second
	watched        = 3 * time.Minute // four laps of the longest job
)

// scrape is what a server would have got, and what the exporter held then.
type scrape struct {
	totals.Totals
	families  []*dto.MetricFamily
	heldBytes int64
}

func (s scrape) series() (count int) {
	for _, family := range s.families {
		count += len(family.GetMetric())
	}
	return count
}

func scrapeDemo(t *testing.T) (all []scrape) {
	memory := testkit.WatchMemory(t, 64<<20)
	workloads := exporter.New(exporter.Options{MaxKernels: -1})
	devices := &device.State{}
	registry := prometheus.NewRegistry()
	registry.MustRegister(device.Collector(devices))
	var stage gpulog.Sink = analysis.New(analysis.Options{}, workloads, devices)

	player := testkit.Must(Start(stage))(t)
	for at := time.Duration(0); at <= watched; at += scrapeInterval {
		testkit.Check(t, player.Advance(at, stage))
		families := testkit.Must(server.Both(workloads, registry).Gather())(t)
		all = append(all, scrape{Totals: totals.New(families), families: families, heldBytes: memory.Held()})
	}
	testkit.Equal(t, "series that were shed", memory.Shed(quota.Series), 0)
	return all
}

func TestScrapes(t *testing.T) {
	scrapes := scrapeDemo(t)
	t.Run("always give the verdicts", func(t *testing.T) { checkVerdicts(t, scrapes) })
	t.Run("always have each GPU", func(t *testing.T) { checkGPUs(t, scrapes) })
	t.Run("have shares that add up", func(t *testing.T) { checkShares(t, scrapes[len(scrapes)-1]) })
	t.Run("have possible rates", func(t *testing.T) { checkRates(t, scrapes) })
	t.Run("have possible energy", func(t *testing.T) { checkEnergy(t, scrapes) })
	t.Run("have no losses", func(t *testing.T) { checkLosses(t, scrapes[len(scrapes)-1]) })
	t.Run("do not grow", func(t *testing.T) { checkGrowth(t, scrapes) })
}

func checkVerdicts(t *testing.T, scrapes []scrape) {
	for _, s := range scrapes {
		verdicts := verdict.Of(verdict.Jobs(s.Totals, ""), true)
		if len(verdicts) != 1 {
			t.Fatalf("the verdicts are %v", verdicts)
		}
		testkit.Contains(t, verdicts[0].String(), "Hang: rank 0 has waited", "for rank 1", "is idle, at data.py:44")
		testkit.Contains(t, strings.Join(answer.Lines(s.Totals, 100), "\n"),
			"waiting for the host at train.py:20, in DataLoader. Give it more workers")
	}

	hung := scrapes[len(scrapes)-1].By("gpu_workload_stall_seconds")[""] - scrapes[0].By("gpu_workload_stall_seconds")[""]
	testkit.Near(t, "the hang's growth", hung, watched.Seconds(), 0.01)
}

func checkGPUs(t *testing.T, scrapes []scrape) {
	for _, s := range scrapes {
		testkit.Equal(t, "GPUs that are up", s.By("gpu_device_up")[""], 7)
		testkit.Equal(t, "their needs", s.By("gpu_device_health")[""], 0)
	}

	// Dashboards join a workload to its GPU's readings by this label.
	used := scrapes[0].By(busySeconds, "uuid")
	testkit.Equal(t, "GPUs with work", len(used), 6)
	for uuid := range used {
		testkit.Present(t, "readings", scrapes[0].By("gpu_device_power_watts", "uuid"), uuid)
	}
}

func checkShares(t *testing.T, s scrape) {
	busy := s.By(busySeconds, "workload", "rank")
	byKind := s.By(busySeconds, "workload", "rank", "kind")
	idle := s.By(idleSeconds, "workload", "rank")
	elapsed := s.By(elapsedSeconds, "workload", "rank")
	testkit.Equal(t, "ranks", len(elapsed), 8)

	delete(elapsed, "finetune 0") // its kernel would count as busy time once it had ended
	for rank, seconds := range elapsed {
		// A rank may communicate while it computes, and both kinds then count that time.
		overlap := min(byKind[rank+" communication"], max(0, busy[rank]+idle[rank]-seconds))
		testkit.Near(t, rank+": busy and idle time", busy[rank]-overlap+idle[rank], seconds, 0.01)
	}
}

func checkRates(t *testing.T, scrapes []scrape) {
	const (
		window = time.Minute
		back   = int(window / scrapeInterval)
		lag    = 3 * time.Second // elapsed time counts only once its work is known
	)
	for i := back; i < len(scrapes); i++ {
		growth := scrapes[i].Since(scrapes[i-back].Totals)
		for _, family := range []string{busySeconds, idleSeconds, elapsedSeconds} {
			for rank, seconds := range growth.By(family, "workload", "rank", "kind") {
				if seconds > (window + lag).Seconds() {
					t.Errorf("%s of %s grew by %.1f in a minute", family, rank, seconds)
				}
			}
		}
	}
}

func checkEnergy(t *testing.T, scrapes []scrape) {
	const leastWatts = 75 // a little below what the free GPU draws

	// Between two scrapes there may be one reading more or less.
	shortest := (scrapeInterval - DeviceInterval).Seconds()
	longest := (scrapeInterval + DeviceInterval).Seconds()
	limits := scrapes[0].By("gpu_device_power_limit_watts", "uuid")
	for i := 1; i < len(scrapes); i++ {
		before := scrapes[i-1].By(joules, "uuid")
		for uuid, now := range scrapes[i].By(joules, "uuid") {
			if gain := now - before[uuid]; gain < leastWatts*shortest || gain > limits[uuid]*longest {
				t.Errorf("%s used %.0f J between two scrapes", uuid, gain)
			}
		}
	}
}

func checkLosses(t *testing.T, s scrape) {
	for _, family := range []string{
		"gpu_workload_crashes_total", "gpu_workload_longest_stall_seconds", "gpu_device_xid_errors_total",
		"gpu_exporter_records_dropped_total", "gpu_exporter_lost_bytes_total", "gpu_exporter_unclean_exits_total",
		"gpu_exporter_unfinished_processes_total", "gpu_exporter_untimed_processes_total",
	} {
		testkit.Equal(t, family, s.By(family)[""], 0)
	}
	testkit.Equal(t, "stalls", s.By("gpu_workload_stalls_total")[""], 1)
}

func checkGrowth(t *testing.T, scrapes []scrape) {
	peaks := func(scrapes []scrape) (series, bytes, processes float64) {
		for _, s := range scrapes {
			series = max(series, float64(s.series()))
			bytes = max(bytes, float64(s.heldBytes))
			running := s.By("gpu_workload_processes", "workload")
			processes = max(processes, slices.Max(slices.Collect(maps.Values(running))))
		}
		return series, bytes, processes
	}
	series, bytes, _ := peaks(scrapes[:len(scrapes)/2])
	laterSeries, laterBytes, processes := peaks(scrapes[len(scrapes)/2:])

	testkit.Near(t, "series", laterSeries, series, 0.005)
	testkit.Near(t, "memory", laterBytes, bytes, 0.1)
	testkit.Equal(t, "the most processes of a workload", processes, 2)
}
