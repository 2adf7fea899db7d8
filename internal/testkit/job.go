package testkit

import (
	"strconv"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// JobStep is how long each step of a [Job] takes.
const JobStep = 500 * time.Millisecond

// Job makes the batches of a distributed job, "train.py", as a reader would. It starts at 12:00:00 UTC.
type Job struct {
	Ranks []*gpulog.Process
	Sink  gpulog.Sink

	now   int64
	steps uint64
}

// NewJob returns a job of so many ranks in a batch job, whose id may be "".
func NewJob(id string, ranks int, sink gpulog.Sink) *Job {
	j := &Job{Sink: sink, now: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC).UnixNano()}
	for rank := range ranks {
		p := gpulog.NewProcess(gpulog.Facts{
			"script": "train.py", "session": id + "-" + strconv.Itoa(rank), "pid": strconv.Itoa(1000 + rank),
			"RANK": strconv.Itoa(rank), "SLURM_JOB_ID": id,
		})
		p.Devices[0] = gpulog.Facts{"uuid": "GPU-" + strconv.Itoa(rank)}
		j.Ranks = append(j.Ranks, p)
	}
	return j
}

const jobAllReduce = "ncclDevKernel_AllReduce_Sum"

// batch returns a rank's next, with its progress.
func (j *Job) batch(rank int, lastLaunch int64) *gpulog.Batch {
	return &gpulog.Batch{
		Process:  j.Ranks[rank],
		Status:   gpulog.Status{Time: j.now, Capture: gpulog.Capturing},
		Progress: []gpulog.Progress{{Time: j.now, Measured: j.now, LastLaunch: lastLaunch, LastFinish: lastLaunch}},
	}
}

func (j *Job) allReduce(rank int) []gpulog.Collective {
	return []gpulog.Collective{{
		Start: j.now, End: j.now, Communicator: 0x3f2a << 48, Sequence: j.steps, Bytes: 1 << 20, Calls: 1,
		Rank: uint32(rank), Ranks: uint32(len(j.Ranks)), Operation: gpulog.AllReduce,
	}}
}

// Train runs steps in which each rank computes for 100 ms, and then joins an all-reduce. The host of one rank, if any
// has that number, is 300 ms late for each.
func (j *Job) Train(length time.Duration, late int) {
	const computing, lateness = int64(100 * time.Millisecond), int64(300 * time.Millisecond)

	for range length / JobStep {
		began := j.now
		j.now += int64(JobStep)
		j.steps++
		for rank, p := range j.Ranks {
			start := began
			if rank == late {
				start += lateness
			}
			b := j.batch(rank, j.now)
			b.Collectives = j.allReduce(rank)
			b.Work = []gpulog.Work{
				{Name: p.Intern("gemm"), Count: 1, Start: start, End: start + computing},
				{Name: p.Intern(jobAllReduce), Count: 1, Start: start + computing, End: j.now},
			}
			j.Sink.Consume(b)
		}
	}
}

// Hang has all ranks but one wait in the next all-reduce.
func (j *Job) Hang(length time.Duration, absent int) {
	since := j.now
	j.steps++
	for range length / JobStep {
		j.now += int64(JobStep)
		for rank, p := range j.Ranks {
			b := j.batch(rank, since)
			if rank != absent {
				if j.now == since+int64(JobStep) {
					b.Collectives = j.allReduce(rank)
				}
				b.Progress[0].Oldest = since
				b.Unfinished = []gpulog.Unfinished{
					{Time: j.now, Since: since, Stream: 1, Name: p.Intern(jobAllReduce), Launches: 1, State: gpulog.StreamBusy},
				}
			}
			j.Sink.Consume(b)
		}
	}
}

// Fault has a kernel of one rank use an illegal address. The rank holds 2 GiB, and goes on running.
func (j *Job) Fault(rank int, suspects ...string) {
	const illegalAddress = 700

	b := j.batch(rank, j.now)
	b.Memory = []gpulog.Memory{{Time: j.now, Bytes: 2 << 30, Peak: 3 << 30}}
	b.Faults = []gpulog.Fault{{Time: j.now, Code: illegalAddress}}
	for _, name := range suspects {
		b.Unfinished = append(b.Unfinished, gpulog.Unfinished{
			Time: j.now, Since: j.now, Stream: 1, Name: b.Process.Intern(name), Launches: 1, State: gpulog.StreamFailed,
		})
	}
	j.Sink.Consume(b)
}

// End ends all ranks. An unclean end is a kill.
func (j *Job) End(exit gpulog.Exit) {
	for _, p := range j.Ranks {
		j.Sink.Consume(&gpulog.Batch{Process: p, Status: gpulog.Status{Time: j.now, Exit: exit}})
	}
}
