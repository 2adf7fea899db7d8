package idle

import (
	"maps"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	// mostCarried is how much of a surplus passes from one settling to the next, since samples are noisy.
	// More busy time than that is of work which overlapped, or which counted as busy while it ran.
	mostCarried = int64(200 * time.Millisecond)
	// A device leaves gaps between kernels even if they are all queued: up to one part in so many of its busy time.
	busyForEachGap = 8

	mostHeld  = 256     // stretches
	mostParts = 1 << 14 // of all those together; any more have no stack
)

// device has the stretches of one device that are not settled yet. Its times are in nanoseconds.
type device struct {
	index      uint8
	held       []heldStretch // the oldest first
	coming     Parts         // of the stretch whose record has not come yet
	partsHeld  int
	lastLaunch int64
	workUntil  int64 // the end of the latest work that has been read

	busy      int64 // that no stretch has been given yet
	allowance int64 // the most that can have been lost between launches
}

type heldStretch struct {
	end, nanoseconds int64
	parts            Parts
}

func (d *device) addIdle(record gpulog.Idle) {
	if d.coming == nil {
		d.coming = Parts{}
	}
	if d.partsHeld+len(d.coming) >= mostParts {
		record.Stack = 0
	}
	d.coming.Add(Part{
		Reason: record.Reason, Stack: record.Stack, Nanoseconds: record.Nanoseconds, Calls: uint64(record.Calls),
	})
}

func (d *device) hold(elapsed gpulog.Elapsed) {
	d.held = append(d.held, heldStretch{end: elapsed.End, nanoseconds: elapsed.Nanoseconds, parts: d.coming})
	d.partsHeld += len(d.coming)
	d.coming = nil
	d.lastLaunch = max(d.lastLaunch, elapsed.LastLaunch)
}

// countEndedBy returns how many stretches had ended by some time, and have had a launch after them.
func (d *device) countEndedBy(until int64) int {
	count := 0
	for count < len(d.held) && d.held[count].end <= min(until, d.lastLaunch) {
		count++
	}
	return count
}

// countOverdue returns how many stretches have waited for long enough.
func (d *device) countOverdue(now int64) int {
	count := max(len(d.held)-mostHeld, d.countEndedBy(now-int64(longestWait)))
	for count < len(d.held) && d.held[count].end <= now-int64(longestShutdown) {
		count++
	}
	return count
}

// leaveOutShutdown takes the pause after the last launch out of the stretches that are held.
func (d *device) leaveOutShutdown() {
	for i := range d.held {
		s := &d.held[i]
		if s.end > d.lastLaunch {
			s.nanoseconds = max(0, s.nanoseconds-s.parts.sum(gpulog.Elsewhere))
			maps.DeleteFunc(s.parts, func(key partKey, _ Part) bool { return key.reason == gpulog.Elsewhere })
		}
	}
}

// join takes the first few stretches away, and returns them as one, with its parts apart.
func (d *device) join(count int) (Stretch, Parts) {
	var joined Stretch
	all := Parts{}
	for _, s := range d.held[:count] {
		joined.End = s.end
		joined.Nanoseconds += s.nanoseconds
		d.partsHeld -= len(s.parts)
		for _, part := range s.parts {
			all.Add(part)
		}
	}
	d.held = slices.Delete(d.held, 0, count)
	return joined, all
}

// settle joins the first few stretches into one, and gives it its busy time.
func (d *device) settle(count int) Stretch {
	settled, all := d.join(count)
	sampled := all.sum(gpulog.Launching)
	rest := settled.Nanoseconds - all.sum(gpulog.Elsewhere) - all.sum(gpulog.Synchronising)
	all.shareOut(d.lostBetweenLaunches(rest, sampled), sampled)
	d.busy = min(d.busy, max(0, d.workUntil-settled.End)+mostCarried)

	maps.DeleteFunc(all, func(_ partKey, part Part) bool { return part.Nanoseconds == 0 && part.Calls == 0 })
	settled.Parts = all.Sorted()
	return settled
}

// lostBetweenLaunches returns how much of some time, which was in no pause and no synchronisation, was not busy.
// While the host was ahead, the device had work even if no record has told of it yet.
func (d *device) lostBetweenLaunches(rest, sampled int64) int64 {
	d.allowance += sampled + max(0, min(rest, d.busy))/busyForEachGap
	lost := max(0, min(rest-d.busy, d.allowance))

	d.allowance = min(d.allowance-lost, mostCarried)
	d.busy = max(0, d.busy-rest)
	return lost
}

// shareOut replaces the samples of launching with their shares of the time that was lost.
func (p Parts) shareOut(lost, sampled int64) {
	if sampled == 0 {
		p.Add(Part{Reason: gpulog.Launching, Nanoseconds: lost})
		return
	}
	for key, part := range p {
		if key.reason == gpulog.Launching {
			part.Nanoseconds = int64(float64(lost) * float64(part.Nanoseconds) / float64(sampled))
			p[key] = part
		}
	}
}
