package exporter_test

import (
	"strconv"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	ncclKernel = "ncclDevKernel_AllReduce"
	// startOfJob is the Unix time from which the tests of ranks count their seconds.
	startOfJob = 1_800_000_000

	illegalAddress = 700 // the driver's code
)

func timeAt(n int) int64 { return int64(startOfJob+n) * int64(time.Second) }

// worker is a process of one rank of the workload "job", whose launches are followed.
type worker struct {
	rig      *rig
	process  *gpulog.Process
	progress gpulog.Progress
	stuck    []gpulog.Unfinished
	flags    gpulog.CollectiveFlags // of its calls
}

func (w *worker) timingAll() *worker {
	w.flags = gpulog.CollectiveAllTimed
	return w
}

func (r *rig) worker(rank int) *worker { return r.workerCalled(strconv.Itoa(rank)) }

func (r *rig) workerCalled(rank string) *worker {
	return &worker{rig: r, process: gpulog.NewProcess(gpulog.Facts{"program": "job", "pid": "1", "RANK": rank})}
}

func (w *worker) send(b gpulog.Batch) {
	b.Process = w.process
	w.rig.Consume(&b)
}

// read sends a batch with the worker's progress at a second.
func (w *worker) read(at int, b gpulog.Batch) *worker {
	w.progress.Time = timeAt(at)
	w.progress.Measured = timeAt(at)
	for i := range w.stuck {
		w.stuck[i].Time = timeAt(at)
	}
	b.Progress = []gpulog.Progress{w.progress}
	b.Unfinished = w.stuck
	w.send(b)
	return w
}

// launches has the worker launch at a second, and finish all of its work.
func (w *worker) launches(at int) *worker {
	w.stuck = nil
	w.progress.LastLaunch = timeAt(at)
	w.progress.LastFinish = timeAt(at)
	w.progress.Oldest = 0
	return w.waits(at)
}

// sticks has the worker launch a kernel that does not finish, and another behind it.
func (w *worker) sticks(at int, kernel string) *worker {
	w.progress.LastLaunch = timeAt(at)
	w.progress.Oldest = timeAt(at)
	w.stuck = []gpulog.Unfinished{{
		Since: timeAt(at), Stream: 1, Name: w.process.Intern(kernel), Launches: 1, Behind: 1, State: gpulog.StreamBusy,
	}}
	return w.waits(at)
}

func (w *worker) waits(until int) *worker { return w.read(until, gpulog.Batch{}) }

// faults ends the worker's context while a kernel is in flight.
func (w *worker) faults(at int, kernel string) *worker {
	return w.sticks(at, kernel).faultsWhileStuck(at)
}

// faultsWhileStuck ends the worker's context in the kernel that it is stuck in.
func (w *worker) faultsWhileStuck(at int) *worker {
	w.stuck[0].State = gpulog.StreamFailed
	return w.read(at, gpulog.Batch{Faults: []gpulog.Fault{{Time: timeAt(at), Code: illegalAddress}}})
}

func (w *worker) isKilled(at int) {
	w.read(at, gpulog.Batch{Status: gpulog.Status{Exit: gpulog.Unclean}})
}

func (w *worker) exits(at int) {
	w.progress.Exited = 1
	w.read(at, gpulog.Batch{Status: gpulog.Status{Exit: gpulog.Clean}})
}

// calls has the worker make one call of 800 bytes, on a communicator of 8 ranks.
func (w *worker) calls(at int, communicator uint64, operation gpulog.Operation, sequence uint64) *worker {
	w.send(gpulog.Batch{Collectives: []gpulog.Collective{{
		Start: timeAt(at), End: timeAt(at), Communicator: communicator, Sequence: sequence,
		Bytes: 800, Calls: 1, Ranks: 8, Flags: w.flags, Operation: operation,
	}}})
	return w
}
