package dump

import (
	"fmt"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
)

func describeFaults(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, fault := range b.Faults {
		e.reset("fault", fmt.Sprint("CUDA error ", fault.Code), fault.Time)
		e.add("code", int64(fault.Code))
		e.add("device", int64(fault.Device))
		e.addUnlessZero("requested_bytes", int64(fault.Bytes))
		e.add("launches", int64(fault.Launches))
		write(e)
	}
}

// describeProgress takes each record for a repeat, but for the process's last.
func describeProgress(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i, p := range b.Progress {
		e.reset("progress", "launches", p.Time)
		e.repeats = b.Exit == gpulog.Running || i < len(b.Progress)-1
		e.track = track{shows: fixedName, label: "oldest unfinished work"}
		e.plotted = []field{{key: "seconds", value: time.Duration(age(p.Oldest, p.Time)).Seconds()}}

		e.add("launches", int64(p.Launches))
		e.addAge("since_launch_ns", p.LastLaunch)
		e.addAge("since_finish_ns", p.LastFinish)
		e.addAge("unfinished_ns", p.Oldest)
		e.add("waiting_threads", int64(p.Waiting))
		e.add("cpu_ns", p.CPU)
		e.add("written_bytes", int64(p.Written))
		if p.Exited != 0 {
			e.add("exit_code", int64(p.ExitCode))
		}
		e.addLine(p.Stack)
		write(e)
	}
}

// age returns the nanoseconds from then until now, or 0 if there is no then.
func age(then, now int64) int64 {
	if then == noTime {
		return 0
	}
	return max(0, now-then)
}

func (e *entry) addAge(key string, then int64) {
	if then != noTime {
		e.add(key, age(then, e.time))
	}
}

// standstill is a stream that has finished nothing since some time. The reader lists its work again twice a second.
type standstill struct {
	since  int64
	stream uint32
	state  gpulog.StreamState
}

// standstills has the time of the first list of each. It is one process's.
type standstills map[standstill]int64

// maxStandstills bounds them. When it is reached, all count as new again.
const maxStandstills = 1024

// describe takes the lists after the first for repeats, but for the process's last.
func (s standstills) describe(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i := range b.Unfinished {
		u := &b.Unfinished[i]
		e.reset("unfinished", kernelname.OfWork(b.Process, u.Work()).Label, u.Time)
		e.repeats = s.firstListed(u) != u.Time && b.Exit == gpulog.Running
		e.track = track{shows: fixedName, label: "unfinished work"}

		e.add("of", u.Kind.String())
		e.add("state", u.State.String())
		e.add("device", int64(u.Device))
		e.add("stream_number", int64(u.Stream))
		e.addCount(u.Launches)
		e.addUnlessZero("behind", int64(u.Behind))
		e.addAge("unfinished_ns", u.Since)
		e.addAge("since_launch_ns", u.Launched)
		e.addLine(u.Stack)
		write(e)
	}
}

func (s standstills) firstListed(u *gpulog.Unfinished) int64 {
	key := standstill{since: u.Since, stream: u.Stream, state: u.State}
	if first, known := s[key]; known {
		return first
	}
	if len(s) == maxStandstills {
		clear(s)
	}
	s[key] = u.Time
	return u.Time
}
