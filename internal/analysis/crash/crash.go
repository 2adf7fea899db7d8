// Package crash says why a process died, or lost its context: what happened, its memory then, and the suspects.
package crash

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
)

// Crash is one such event.
type Crash struct {
	Time   int64 // when it was seen, in Unix nanoseconds
	Cause  Cause
	Code   uint32 // the driver's CUresult, or 0 for a process that was killed
	Device uint8  // unless it was killed
	Bytes  uint64 // that the allocation asked for, if memory ran out

	Streams []hang.Stream   // the work that was in flight, or none if all had finished or memory ran out
	Memory  []gpulog.Memory // by kind, as it last stood; device memory is that of its device, or after a kill of all
}

// launchesAfterFailing is how many a program may make between a failed allocation and the end that it causes, as it
// cleans up. One that makes more has got over it.
const launchesAfterFailing = 64

// Watch follows one process. Its zero value is ready.
type Watch struct {
	New *Crash // one that the batch in hand has shown, or nil

	crashed    bool                            // in this batch or an earlier one
	memory     map[gpulog.Memory]gpulog.Memory // by kind and device
	fault      *Crash                          // that waits for its suspects
	allocation *Crash                          // the last that failed
	launchesAt uint64                          // of the process, by then
}

// Add takes in a batch, which flight has had already.
func (w *Watch) Add(b *gpulog.Batch, flight *hang.Watch) {
	w.New = nil
	for _, fault := range b.Faults {
		w.addMemory(b.Memory, fault.Time)
		w.addFault(fault)
	}
	w.addMemory(b.Memory, 0)

	switch {
	case w.fault != nil && len(b.Progress) > 0:
		w.New = w.fault
		w.New.Streams = slices.DeleteFunc(slices.Clone(flight.Streams), hasNotFailed)
		w.fault = nil
	case b.Exit == gpulog.Clean || b.Exit == gpulog.Unclean:
		w.New = w.ending(b.Exit, flight)
	}
	w.crashed = w.crashed || w.New != nil
}

func hasNotFailed(s hang.Stream) bool { return s.State != gpulog.StreamFailed }

// addMemory takes the records up to a time, or all if that is 0.
func (w *Watch) addMemory(records []gpulog.Memory, until int64) {
	if w.memory == nil && len(records) > 0 {
		w.memory = map[gpulog.Memory]gpulog.Memory{}
	}
	for _, m := range records {
		if m.PeakOnly == 0 && (until == 0 || m.Time <= until) {
			w.memory[gpulog.Memory{Kind: m.Kind, Device: m.Device}] = m
		}
	}
}

// noteMemory gives a crash the memory that is known now.
func (w *Watch) noteMemory(c *Crash) {
	sums := map[gpulog.MemoryKind]gpulog.Memory{}
	for _, m := range w.memory {
		if m.Kind == gpulog.DeviceMemory && m.Device != c.Device && c.Cause != Killed {
			continue
		}
		sum := sums[m.Kind]
		sums[m.Kind] = gpulog.Memory{Kind: m.Kind, Bytes: sum.Bytes + m.Bytes, Peak: sum.Peak + m.Peak}
	}
	for _, kind := range slices.Sorted(maps.Keys(sums)) {
		c.Memory = append(c.Memory, sums[kind])
	}
}

func (w *Watch) addFault(fault gpulog.Fault) {
	crash := &Crash{
		Time:   fault.Time,
		Cause:  cmp.Or(causesByCode[fault.Code], LaunchFailed),
		Code:   fault.Code,
		Device: fault.Device,
		Bytes:  fault.Bytes,
	}
	w.noteMemory(crash)
	if crash.Cause == OutOfMemory {
		w.allocation = crash
		w.launchesAt = fault.Launches
	} else {
		w.fault = crash
	}
}

// ending returns the crash that a process's end shows, or nil.
func (w *Watch) ending(exit gpulog.Exit, flight *hang.Watch) *Crash {
	last := flight.Progress
	killed := exit == gpulog.Unclean && last.Exited == 0
	failed := killed || last.ExitCode != 0
	switch {
	case last.Time == 0 || !failed || w.crashed:
		return nil
	case w.allocation != nil && last.Launches-w.launchesAt <= launchesAfterFailing:
		return w.allocation
	case killed && (last.Launches > 0 || last.LastLaunch != 0): // pools end their idle workers with a signal
		crash := &Crash{Time: last.Time, Cause: Killed, Streams: flight.Streams}
		w.noteMemory(crash)
		return crash
	default:
		return nil
	}
}
