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

const (
	commA = "000000000000000a"
	commB = "000000000000000b"
)

func sequencesIn(t totals.Totals) counts {
	return t.By("gpu_collective_sequence", "rank", "communicator", "operation")
}

// times tells that an all-reduce of 800 bytes on communicator A took 2 s.
func (w *worker) times(flags gpulog.CollectiveFlags) {
	w.send(gpulog.Batch{Collectives: []gpulog.Collective{{
		Start: timeAt(1), End: timeAt(3), Communicator: 0xa, Sequence: 1, Bytes: 800, Calls: 1, Ranks: 8,
		Operation: gpulog.AllReduce, Flags: gpulog.CollectiveTimed | flags,
	}}})
}

func TestCollectivesOfTwoRanks(t *testing.T) {
	r := newRig(t, exporter.Options{})
	first := r.worker(0).timingAll()
	first.calls(0, 0xa, gpulog.AllReduce, 1).calls(1, 0xa, gpulog.AllReduce, 2).times(gpulog.CollectiveAllTimed)
	r.worker(1).calls(0, 0xa, gpulog.AllReduce, 1).calls(1, 0xb, gpulog.Send, 0).times(0)

	scraped := r.scrape()
	reduce := "all_reduce " + commA
	for family, want := range map[string]counts{
		"calls_total":           {reduce: 3, "send " + commB: 1},
		"bytes_total":           {reduce: 2400, "send " + commB: 800},
		"timed_calls_total":     {reduce: 2},
		"timed_seconds_total":   {reduce: 4},
		"timed_bus_bytes_total": {reduce: 2800},
	} {
		testkit.Equal(t, family, scraped.By("gpu_collective_"+family, "operation", "communicator"), want)
	}
	testkit.Equal(t, "sequences", sequencesIn(scraped),
		counts{"0 " + commA + " all_reduce": 2, "1 " + commA + " all_reduce": 1})
	testkit.Equal(t, "sizes", scraped.By("gpu_communicator_ranks", "rank", "communicator"),
		counts{"0 " + commA: 8, "1 " + commA: 8, "1 " + commB: 8})
	testkit.Equal(t, "timed in full", scraped.By("gpu_workload_collective_seconds_total", "rank"), counts{"0": 2})
	testkit.Equal(t, "records", scraped.By("gpu_exporter_records_total", "kind"), counts{"collective": 6})
}

func TestWhereADeadRankStoppedStaysAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{Workload: "job"})
		stopped := counts{"1 " + commA + " all_reduce": 41}
		r.worker(1).calls(0, 0xa, gpulog.AllReduce, 41).isKilled(1)
		testkit.Equal(t, "after its end", sequencesIn(r.scrape()), stopped)

		time.Sleep(11 * time.Minute)
		testkit.Equal(t, "past the expiry", sequencesIn(r.scrape()), counts{})
		testkit.Equal(t, "totals", sequencesIn(r.totals()), stopped)
	})
}

func TestARestartReplacesTheSequences(t *testing.T) {
	for label, hash := range map[string]uint64{commA: 0xa, commB: 0xb} {
		r := newRig(t, exporter.Options{})
		r.worker(0).calls(0, 0xa, gpulog.Broadcast, 7).calls(1, 0xa, gpulog.AllReduce, 900).isKilled(2)
		r.worker(0).calls(10, hash, gpulog.AllReduce, 1)

		want := counts{"0 " + label + " all_reduce": 1}
		testkit.Equal(t, "scrape", sequencesIn(r.scrape()), want)
		testkit.Equal(t, "totals", sequencesIn(r.totals()), want)
	}
}

func TestTimeInCollectivesGoesOnceOneIsUntimed(t *testing.T) {
	const family = "gpu_workload_collective_seconds_total"
	r := newRig(t, exporter.Options{})
	w := r.worker(0).launches(0).launches(1)
	w.times(gpulog.CollectiveAllTimed)
	testkit.Equal(t, "at first", r.scrape().By(family, "rank"), counts{"0": 2})

	w.times(0)
	w.times(gpulog.CollectiveAllTimed) // as from another process of the rank
	testkit.Equal(t, "series in a scrape", len(r.scrape().By(family, "rank")), 0)
	testkit.Equal(t, "series in the totals", len(r.totals().By(family, "rank")), 0)
}

func TestCollectivesInARecordingsSums(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.worker(0).timingAll().calls(0, 0xb, gpulog.Broadcast, 7).calls(1, 0xa, gpulog.AllReduce, 1).exits(99)

	pool := gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": "job", "RANK": "0"})
	testkit.Equal(t, "a pool", pool.IsPool(), true)
	calls := gpulog.Collective{Communicator: 0xa, Sequence: 50, Calls: 49, Ranks: 2, Operation: gpulog.AllReduce}
	calls.Flags = gpulog.CollectiveAllTimed
	timed := calls
	timed.End = int64(5 * time.Second)
	timed.Flags = gpulog.CollectiveTimed | gpulog.CollectiveFolded | gpulog.CollectiveAllTimed
	calls.Start = timeAt(90)
	calls.End = timeAt(90)
	unnamed := calls
	unnamed.Communicator = 0
	r.Consume(&gpulog.Batch{Process: pool, Collectives: []gpulog.Collective{timed, calls, unnamed}})

	all := r.totals()
	testkit.Equal(t, "calls", all.By("gpu_collective_calls_total", "communicator"),
		counts{commA: 50, commB: 1, "other": 49})
	testkit.Equal(t, "timed calls", sum(t, all, "gpu_collective_timed_calls_total"), 49)
	testkit.Equal(t, "time", all.By("gpu_workload_collective_seconds_total", "rank"), counts{"0": 5})
	testkit.Equal(t, "sequences", sequencesIn(all),
		counts{"0 " + commA + " all_reduce": 50, "0 " + commB + " broadcast": 7})
}

func TestAFloodOfCommunicators(t *testing.T) {
	r := newRig(t, exporter.Options{})
	w := r.worker(0)
	for i := range 5000 {
		hash := uint64(0x100 + i)
		w.calls(i, hash, gpulog.AllReduce, 1).calls(i, hash, gpulog.Broadcast, 1).calls(i, 0xa, gpulog.AllGather, uint64(1+i))
	}

	scraped := r.scrape()
	calls := scraped.By("gpu_collective_calls_total", "operation", "communicator")
	testkit.Equal(t, "series of calls, with two of other", len(calls), 16+2)
	testkit.Equal(t, "the one in use", calls["all_gather "+commA], 5000)
	testkit.Equal(t, "calls", sum(t, scraped, "gpu_collective_calls_total"), 15_000)

	testkit.Equal(t, "its sequence", sequencesIn(scraped)["0 "+commA+" all_gather"], 5000)
	testkit.Equal(t, "sequences, of whole communicators", len(sequencesIn(scraped)), 1+7*2)
	testkit.Equal(t, "communicators in the totals", len(r.totals().By("gpu_communicator_ranks", "communicator")), 64)
}
