// Package timeline works out, from the events of a trace, which stack launched each piece of work, and why a device
// was idle. It takes the events in any order, sorts them by time, and goes through them once.
package timeline

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// mostLaunches is how many launches can have a stack, and how many can be known to be on a further device.
const mostLaunches = 1 << 21

// HostEvent is a call on one of the host's threads. Its times are in nanoseconds, and both 0 if it has none.
type HostEvent struct {
	Start, End int64
	Thread     uint32
	ID         uint32 // a runtime call's correlation id, or the profiler's number for a Python call
}

// Timeline takes one trace's events. It ends with Close.
type Timeline struct {
	spans     sorter
	functions functions
	threads   threads
	hasCalls  bool
	hasGaps   bool // a call or some work has no times, so a device may have been busy when it seems idle

	feeds       map[uint8]*feed // of the devices that have work
	firstDevice uint8
	devices     map[uint32]uint8  // by correlation id, of the work that is not on the first device
	stacks      map[uint32]uint16 // by correlation id
	shed        int
}

// New returns a timeline that adds its stacks to a process's dictionary.
func New(p *gpulog.Process) *Timeline {
	t := &Timeline{feeds: map[uint8]*feed{}, devices: map[uint32]uint8{}, stacks: map[uint32]uint16{}}
	t.functions.ids = map[string]uint32{}
	t.threads = threads{process: p, functions: &t.functions, byID: map[uint32]*thread{}}
	return t
}

// AddPython takes a call of a Python function, by the name that the profiler gave it.
func (t *Timeline) AddPython(e HostEvent, name []byte) {
	s := span{kind: function, start: e.Start, end: e.End, place: e.Thread, order: e.ID}
	switch {
	case e.Start == e.End: // it encloses nothing
	case bytes.HasPrefix(name, []byte("<built-in method run_backward ")):
		s.kind = backward
		t.spans.add(s)
	case !bytes.HasPrefix(name, []byte("<built-in ")):
		s.id = t.functions.id(name)
		t.spans.add(s)
	}
}

// AddCall takes a call of a GPU's runtime or driver.
func (t *Timeline) AddCall(e HostEvent, name []byte) {
	kind, matters := kindOfCall(name)
	switch {
	case !matters:
	case e.End == 0:
		t.hasGaps = true
	default:
		t.hasCalls = true
		t.spans.add(span{kind: kind, start: e.Start, end: e.End, place: e.Thread, id: e.ID})
	}
}

// kindOfCall goes by the words that the vendors' names have in common.
func kindOfCall(name []byte) (kind spanKind, matters bool) {
	has := func(word string) bool { return bytes.Contains(name, []byte(word)) }
	switch {
	case has("Launch"):
		return launch, !has("HostFunc")
	case has("Synchronize"):
		return wait, true
	case has("Memcpy") && !has("Async") && !has("Enqueue"):
		return waitingCopy, true
	default:
		return launch, has("Memcpy") || has("Memset")
	}
}

// AddWork takes a kernel or a copy.
func (t *Timeline) AddWork(w *gpulog.Work) {
	t.hasGaps = t.hasGaps || w.End == 0
	if w.Duration() == 0 || w.Direction == gpulog.HostToHost {
		return
	}
	t.spans.add(span{kind: work, start: w.Start, end: w.End, place: uint32(w.Device), id: w.Correlation})

	if len(t.feeds) == 0 {
		t.firstDevice = w.Device
	}
	if t.feeds[w.Device] == nil {
		t.feeds[w.Device] = newFeed(w.Device, &t.threads)
	}
	if w.Device != t.firstDevice {
		remember(t, t.devices, w.Correlation, w.Device)
	}
}

func remember[T any](t *Timeline, table map[uint32]T, correlation uint32, value T) {
	if len(table) >= mostLaunches {
		t.shed++
		return
	}
	table[correlation] = value
}

// Finish is called after the last event. It adds the Idle and Elapsed records to a batch, and reports what it left out.
func (t *Timeline) Finish(b *gpulog.Batch) error {
	if !t.hasCalls || len(t.feeds) == 0 {
		return nil
	}
	s := newSweep(t)
	if err := t.spans.drain(s.take); err != nil {
		return fmt.Errorf("stacks and idle time are left out, since the host's events could not be kept: %w", err)
	}

	// Readers pair idle records with their stretches by time.
	byEnd := slices.SortedFunc(maps.Values(t.feeds), compareFeeds)
	for _, f := range byEnd {
		if !t.hasGaps {
			f.finish(b)
		}
		t.shed += f.shed
	}

	shed := t.shed + t.functions.shed + t.threads.shed
	if shed == 0 {
		return nil
	}
	quota.Shed(quota.Names, shed)
	return fmt.Errorf("the stacks are over their limits, so %d calls are left out of them or count as %s",
		shed, gpulog.Other)
}

// StackOf returns the stack of the call with a correlation id, or 0. It is known after Finish.
func (t *Timeline) StackOf(correlation uint32) uint32 { return uint32(t.stacks[correlation]) }

// HasStacks reports whether any call has one. It is known after Finish.
func (t *Timeline) HasStacks() bool { return len(t.stacks) > 0 }

// Close drops the events.
func (t *Timeline) Close() { t.spans.close() }
