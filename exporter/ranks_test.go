package exporter_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// runs has the worker run a kernel from a second on.
func (w *worker) runs(at int, kernel string, d time.Duration) *worker {
	work := gpulog.Work{Name: w.process.Intern(kernel), Start: timeAt(at), End: timeAt(at) + int64(d), Count: 1}
	w.send(gpulog.Batch{Work: []gpulog.Work{work}})
	return w
}

func TestAPodOfEightRanksHasAboutAThousandSeries(t *testing.T) {
	r := newRig(t, exporter.Options{})
	for rank := range 8 {
		w := r.worker(rank).launches(0).launches(5).runs(0, ncclKernel, time.Second)
		for i := range 500 {
			w.runs(1, "kernel "+strconv.Itoa(i), time.Millisecond)
		}

		const world, tensor = 0xa, 0xb
		data := uint64(0x100 + rank)
		pipeline := uint64(0x200 + rank)
		w.calls(1, world, gpulog.Broadcast, 1).calls(1, world, gpulog.AllReduce, 1).times(gpulog.CollectiveAllTimed)
		w.calls(1, pipeline, gpulog.Send, 0).calls(1, pipeline, gpulog.Receive, 0)
		for _, operation := range []gpulog.Operation{gpulog.AllReduce, gpulog.AllGather, gpulog.ReduceScatter} {
			w.calls(1, tensor, operation, 1).calls(1, data, operation, 1)
		}
		w.sticks(6, ncclKernel).waits(30)
	}

	series := 0
	for _, family := range testkit.Must(r.Gather())(t) {
		series += len(family.GetMetric())
	}
	testkit.Equal(t, "ranks with all of their sequences", len(sequencesIn(r.scrape())), 8*8)
	if series > 1000 {
		t.Errorf("%d series", series)
	}
	t.Log(series, "series")
}

// The rank that the others wait for has the least time in collectives, and no stall.
func TestAmongAThousandRanksTheOneThatMattersHasItsSeries(t *testing.T) {
	const (
		ranks  = 1024
		absent = 700
	)
	r := newRig(t, exporter.Options{})
	var workers []*worker
	for rank := range ranks {
		w := r.worker(rank).launches(0).runs(0, "gemm", time.Second)
		if rank == absent {
			w.runs(1, ncclKernel, time.Millisecond).launches(9).calls(9, 0xa, gpulog.AllReduce, 41)
		} else {
			w.runs(1, ncclKernel, 8*time.Second).sticks(10, ncclKernel).calls(10, 0xa, gpulog.AllReduce, 42)
		}
		workers = append(workers, w.waits(60))
	}

	check := func(shown totals.Totals) {
		testkit.Equal(t, "waiting", shown.By("gpu_workload_busy_seconds_total", "rank", "kind")["700 communication"], 0.001)
		testkit.Equal(t, "active", shown.By("gpu_workload_active_seconds_total", "rank")["700"], 9)
		testkit.Equal(t, "since a launch", shown.By("gpu_workload_since_launch_seconds", "rank")["700"], 51)
		testkit.Equal(t, "sequence", sequencesIn(shown)["700 "+commA+" all_reduce"], 41)
		testkit.Equal(t, "stalls", len(stallsIn(shown)), ranks-1)
	}
	check(r.scrape())
	for _, w := range workers {
		w.isKilled(60)
	}
	check(r.totals())
}

func TestRanksInTroubleGetSeriesPastAllCaps(t *testing.T) {
	for name, pool := range map[string]int64{"with memory": 0, "with none": 1} {
		t.Run(name, func(t *testing.T) {
			quota.SetPool(pool)
			defer quota.SetPool(0)
			r := newRig(t, exporter.Options{})
			killMany := func(from int) {
				for rank := range catalog.MaxRanks + 100 {
					r.worker(from + rank).launches(0).isKilled(1)
				}
			}

			killMany(10)
			r.scrape()
			r.worker(1).faults(5, "scatter").exits(6)
			r.worker(2).sticks(0, "spin").waits(20)
			killMany(10_000)

			scraped := r.scrape()
			testkit.Equal(t, "the fault", crashesIn(scraped)["1 illegal_address scatter"], startOfJob+5)
			testkit.Equal(t, "its count", scraped.By("gpu_workload_crashes_total", "rank")["1"], 1)
			testkit.Equal(t, "the stall", stallsIn(scraped), counts{"2 compute launches spin": 20})
			testkit.Equal(t, "its count", scraped.By("gpu_workload_stalls_total", "rank")["2"], 1)

			testkit.Equal(t, "all crashes", sum(t, r.totals(), "gpu_workload_crashes_total"), 2*(catalog.MaxRanks+100)+1)
			lastCrashes := r.totals().By("gpu_workload_crash_timestamp_seconds", "rank")
			if len(lastCrashes) > catalog.MaxRanks || lastCrashes[gpulog.Other] != 0 {
				t.Errorf("%d last crashes, and %v for other", len(lastCrashes), lastCrashes[gpulog.Other])
			}
		})
	}
}
