package xid

import (
	"maps"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

const (
	// burstGap is the longest pause between the messages of one fault. An exception has some for each multiprocessor.
	burstGap = time.Second
	// maxVictims bounds those that are remembered in a burst without end.
	maxVictims = 64
	// pairedWithin is how long a message waits for its event. A GPU that hangs holds up NVML too.
	pairedWithin = time.Minute
)

// Faults counts each fault once, though the kernel may log many messages of it and NVML may report it too.
// Of each code on each device, there have been as many faults as the source that shows more says.
// Its zero value is ready.
type Faults struct {
	tallies map[tallyKey]*tally
}

type tallyKey struct {
	busID string
	code  uint32
}

type tally struct {
	logged, events int
	last           time.Time

	lastMessage time.Time
	victims     []victim // of the latest faults in its burst
}

// victim is whom a message names.
type victim struct {
	instance device.InstanceID
	pid      int // 0 if the driver does not know it
}

// FromLog returns a message's report, marked if its fault has been counted.
func (f *Faults) FromLog(report device.XIDReport) device.XIDReport {
	if report.Uncounted {
		return report
	}
	t := f.tallyOf(report)
	isNew := t.beginsFault(report)
	if isNew {
		t.logged++
	}
	report.Uncounted = !isNew || t.logged <= t.events
	return report
}

// FromEvent does the same for one of NVML's events.
func (f *Faults) FromEvent(report device.XIDReport) device.XIDReport {
	t := f.tallyOf(report)
	t.events++
	report.Uncounted = t.events <= t.logged
	return report
}

func (f *Faults) tallyOf(report device.XIDReport) *tally {
	maps.DeleteFunc(f.tallies, func(_ tallyKey, t *tally) bool { return report.Time.Sub(t.last) > pairedWithin })
	if f.tallies == nil {
		f.tallies = map[tallyKey]*tally{}
	}

	key := tallyKey{busID: report.BusID, code: report.Code}
	if f.tallies[key] == nil {
		f.tallies[key] = &tally{}
	}
	f.tallies[key].last = report.Time
	return f.tallies[key]
}

// beginsFault reports whether a message is the first of its fault: of a new burst, or about another victim.
func (t *tally) beginsFault(report device.XIDReport) bool {
	if report.Time.Sub(t.lastMessage) > burstGap {
		t.victims = nil
	}
	t.lastMessage = report.Time

	named := victim{instance: report.Instance, pid: report.Process.PID}
	i := slices.IndexFunc(t.victims, named.mayBe)
	if i < 0 {
		t.victims = append(t.victims[max(0, len(t.victims)-maxVictims):], named)
		return true
	}
	t.victims[i].pid = max(t.victims[i].pid, named.pid)
	return false
}

func (v victim) mayBe(other victim) bool {
	return v.instance == other.instance && (v.pid == other.pid || v.pid == 0 || other.pid == 0)
}
