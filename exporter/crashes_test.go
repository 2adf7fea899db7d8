package exporter_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func crashesIn(t totals.Totals) counts {
	return t.By("gpu_workload_crash_timestamp_seconds", "rank", "cause", "suspects")
}

func TestACrashStaysUntilItsWorkloadExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{})
		crash := counts{"3 illegal_address scatter": startOfJob + 5}
		r.worker(3).launches(0).faults(5, "scatter").exits(6)
		testkit.Equal(t, "after its process", crashesIn(r.scrape()), crash)

		restarted := r.worker(3).launches(20)
		time.Sleep(time.Hour)
		testkit.Equal(t, "while the workload runs", crashesIn(r.scrape()), crash)
		testkit.Equal(t, "counted", r.scrape().By("gpu_workload_crashes_total", "rank", "cause"),
			counts{"3 illegal_address": 1})

		restarted.exits(3600)
		r.scrape()
		time.Sleep(time.Hour)
		testkit.Equal(t, "after the workload", crashesIn(r.scrape()), counts{})

		r.worker(3).launches(8000)
		testkit.Equal(t, "in the next of its name", crashesIn(r.scrape()), counts{})
		testkit.Equal(t, "totals", crashesIn(r.totals()), crash)
	})
}

func TestAKillHidesOnlyTheFaultOfAnEarlierRun(t *testing.T) {
	r := newRig(t, exporter.Options{})
	loader := r.worker(0).launches(0)
	r.worker(0).faults(5, "scatter").exits(6)
	loader.isKilled(7)
	testkit.Equal(t, "killed for it", crashesIn(r.scrape()), counts{"0 illegal_address scatter": startOfJob + 5})

	r.worker(0).launches(20).isKilled(30)
	testkit.Equal(t, "killed after a restart", crashesIn(r.scrape()), counts{"0 killed ": startOfJob + 30})
	testkit.Equal(t, "counted", r.scrape().By("gpu_workload_crashes_total", "cause"),
		counts{"illegal_address": 1, "killed": 2})
}

func TestMemoryAtACrash(t *testing.T) {
	r := newRig(t, exporter.Options{})
	held := gpulog.Batch{Memory: []gpulog.Memory{
		{Kind: gpulog.DeviceMemory, Device: 0, Bytes: 1, Peak: 2},
		{Kind: gpulog.DeviceMemory, Device: 1, Bytes: 70, Peak: 75},
		{Kind: gpulog.PinnedMemory, Bytes: 8, Peak: 9},
	}}
	memory := func() counts { return r.scrape().By("gpu_workload_crash_memory_bytes", "kind") }

	w := r.worker(0).read(0, held)
	w.read(1, gpulog.Batch{Faults: []gpulog.Fault{{Time: timeAt(1), Code: gpulog.OutOfMemory, Device: 1, Bytes: 20}}})
	testkit.Equal(t, "while it may get over it", memory(), counts{})

	w.progress.ExitCode = 1
	w.exits(2)
	testkit.Equal(t, "out of memory", memory(), counts{"device": 70, "device_peak": 75, "pinned": 8, "requested": 20})

	r.worker(0).launches(9).read(10, held).isKilled(11)
	testkit.Equal(t, "killed", memory(), counts{"device": 71, "device_peak": 77, "pinned": 8})
}

// The server gives a scraper a zero at a counter's time of creation, which must be after the scrape before.
func TestTheFirstCrashIsBornAfterTheScrapeBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{})
		w := r.worker(0).launches(0)
		r.scrape()
		time.Sleep(5 * time.Second)
		crashed := time.Now()
		w.faults(5, "scatter")
		time.Sleep(10 * time.Second)

		born := map[string]time.Time{}
		for _, family := range testkit.Must(r.Gather())(t) {
			born[family.GetName()] = family.GetMetric()[0].GetCounter().GetCreatedTimestamp().AsTime()
		}
		testkit.Equal(t, "born", born["gpu_workload_crashes_total"], crashed)
	})
}
