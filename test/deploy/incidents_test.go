//go:build cgo && linux

package deploy

import (
	"log/slog"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	client "github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

const (
	ncclKernel   = "ncclDevKernel_AllReduce"
	communicator = 0xabc
)

// serveRank serves the one rank of a pod, and returns its address. Before each scrape, fill makes a batch.
func serveRank(t *testing.T, rank int, fill func(b *gpulog.Batch)) string {
	metrics := exporter.New(exporter.Options{})
	process := gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": workloadName, "RANK": strconv.Itoa(rank), "pid": "1"})
	var feeding sync.Mutex
	gather := func() ([]*dto.MetricFamily, error) {
		feeding.Lock()
		defer feeding.Unlock()

		b := &gpulog.Batch{Process: process, Status: gpulog.Status{Time: time.Now().UnixNano()}}
		fill(b)
		metrics.Consume(b)
		return metrics.Gather()
	}

	s := httptest.NewServer(server.New(client.GathererFunc(gather), slog.New(slog.DiscardHandler)))
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

// addStep adds a millisecond of computing, and an all-reduce that takes some time.
func addStep(b *gpulog.Batch, sequence uint64, waited time.Duration) {
	computed := b.Time + int64(time.Millisecond)
	end := computed + int64(waited)
	b.Work = []gpulog.Work{
		{Name: b.Process.Intern("gemm"), Count: 1, Start: b.Time, End: computed},
		{Name: b.Process.Intern(ncclKernel), Count: 1, Start: computed, End: end},
	}

	call := gpulog.Collective{
		Start: computed, End: computed, Communicator: communicator, Sequence: sequence, Bytes: 1 << 20, Calls: 1, Ranks: 2,
		Operation: gpulog.AllReduce,
	}
	timed := call
	timed.End = end
	timed.Flags = gpulog.CollectiveTimed | gpulog.CollectiveAllTimed
	b.Collectives = []gpulog.Collective{call, timed}
}

// addIdleSteps adds steps with a synchronisation and a pageable copy, and gives the batch's work a line.
func addIdleSteps(b *gpulog.Batch) {
	const second = int64(time.Second)
	frame := gpulog.Frame{Function: gpulog.Function{File: "train.py", Name: "step"}, Line: 21}
	stack := b.Process.InternStack(0, frame)

	b.Work[0].Stack = stack
	b.Work = append(b.Work, gpulog.Work{
		Kind: gpulog.Copy, Direction: gpulog.HostToDevice, Pageable: 1, Bytes: 4, Count: 1, Start: b.Time, End: b.Time + 1,
	})
	b.Idle = []gpulog.Idle{{Time: b.Time, Nanoseconds: second / 2, Stack: stack, Calls: 1, Reason: gpulog.Synchronising}}
	b.Elapsed = []gpulog.Elapsed{{End: b.Time, LastLaunch: b.Time, Nanoseconds: second}}
	b.Steps = []gpulog.Steps{{Count: 10, Nanoseconds: second}}
}

// serveIncidents serves a job of two pods, and returns their addresses. Rank 0 has waited for 6 minutes in a call that
// rank 1 has not made, since that has had a fault. All the while their counters grow, with rank 1 as the straggler.
func serveIncidents(t *testing.T) []string {
	since := time.Now().Add(-6 * time.Minute).UnixNano()
	standStill := func(b *gpulog.Batch, kernel string, state gpulog.StreamState) {
		b.Progress = []gpulog.Progress{{Time: b.Time, Measured: b.Time, LastLaunch: since, Oldest: since}}
		b.Unfinished = []gpulog.Unfinished{
			{Time: b.Time, Since: since, Stream: 1, Name: b.Process.Intern(kernel), Launches: 1, State: state},
		}
	}

	waiting := serveRank(t, 0, func(b *gpulog.Batch) {
		addStep(b, 42, 300*time.Millisecond)
		standStill(b, ncclKernel, gpulog.StreamBusy)
		b.Progress[0].CPU = b.Time - since // a thread polls
		addIdleSteps(b)
	})
	crashed := serveRank(t, 1, func(b *gpulog.Batch) {
		const illegalAddress = 700
		addStep(b, 41, time.Millisecond)
		standStill(b, "scatter", gpulog.StreamFailed)
		b.Memory = []gpulog.Memory{{Time: since, Kind: gpulog.DeviceMemory, Bytes: 1 << 30, Peak: 1 << 30}}
		b.Faults = []gpulog.Fault{{Time: since, Code: illegalAddress}}
	})
	return []string{waiting, crashed}
}

// checkIncidents finds the job of serveIncidents in the alerts. Some are still pending.
func checkIncidents(t *testing.T, p prometheus) {
	for _, labels := range []string{
		`alertname="GPUHang", rank="1"`,
		`alertname="GPUCrash", rank="1", cause="illegal_address", suspects="scatter"`,
	} {
		p.await(t, labels, "ALERTS{"+labels+"}")
	}
	p.await(t, "the missed call",
		`rank_state:gpu_awaited_seconds:max{rank="1", communicator="0000000000000abc", operation="all_reduce", call="42"}`)
	p.await(t, "the straggler", `rank_communicator:gpu_waiting_gap_seconds:rate5m{rank="1"} > 0`)
}
