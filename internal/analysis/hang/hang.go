// Package hang follows a process's work in flight, and finds stalls.
//
// A process stalls when it has work on a device, finishes none of it, and is held up by that. So a persistent kernel
// that nothing waits for is no stall, and nor is a process with no work, however long it launches nothing.
package hang

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
)

const (
	// ReportAfter is how long a stall lasts before it is reported.
	ReportAfter = 10 * time.Second
	// ShowAfter is how long a stall lasts before it is known. Metrics show it from then on.
	ShowAfter = time.Second
)

// HeldUp says what waits for the work of a stall.
type HeldUp string

// What can be held up. The first that holds is given.
const (
	Ranks    HeldUp = "ranks"    // the work is a collective, or may be one
	Launches HeldUp = "launches" // more work is queued behind it
	Thread   HeldUp = "thread"   // a thread waits for the device
)

// Stall is a stretch in which a process finished none of its work.
type Stall struct {
	Since, Until int64    // in Unix nanoseconds; the second is when it was last seen to last
	Streams      []Stream // the one whose work was launched first comes first
	HeldUp       HeldUp
	Reported     bool // it has lasted long enough for that
}

// Length returns how long the stall has lasted.
func (s *Stall) Length() time.Duration { return time.Duration(s.Until - s.Since) }

// Class says what kind of work the stall is in.
func (s *Stall) Class() kernelclass.Class { return s.Streams[0].Class() }

// Suspects names the work that the stall is in. Other streams may well only wait for the first.
func (s *Stall) Suspects() string { return Describe(s.Streams[:1]) }

// Line says where those were launched, or returns "".
func (s *Stall) Line() string { return Lines(s.Streams[:1]) }

// Watch follows one process. Its zero value is ready.
type Watch struct {
	Progress gpulog.Progress // the latest; its Time is 0 if the process's launches are not followed
	Streams  []Stream        // as of then: those that had stood still for a while, or all after a fault or at the end
	Host     Host
	Place    Place

	Stall    *Stall // under way, or nil. That of a process which has ended stays.
	Reported *Stall // one that the batch in hand has made long enough to report, or nil
	Ended    *Stall // one that was reported, and that is over with the batch in hand, if only by a fault; or nil

	coming   streamList
	host     hostWatch
	place    placeWatch
	lastLine int64         // when a kernel was last seen to log
	usual    time.Duration // the longest stall in computing that was reported and then ended
}

// Add takes in a batch.
func (w *Watch) Add(b *gpulog.Batch, classes *kernelclass.Table, lines *stacks.Lines) {
	w.Reported = nil
	w.Ended = nil
	if hasLinesFromKernels(b) {
		w.lastLine = max(b.Time, w.Progress.Time)
	}

	unfinished := b.Unfinished
	for _, progress := range b.Progress {
		for len(unfinished) > 0 && unfinished[0].Time <= progress.Time {
			w.coming.add(b.Process, &unfinished[0], classes, lines)
			unfinished = unfinished[1:]
		}
		w.advance(progress)
		w.Place = w.place.add(progress, w.Host, lines)
	}
	for i := range unfinished {
		w.coming.add(b.Process, &unfinished[i], classes, lines)
	}
}

func hasLinesFromKernels(b *gpulog.Batch) bool {
	for i := range b.Logs {
		if b.Logs[i].Segment != 0 {
			return true
		}
	}
	return false
}

// Oldest returns for how long the stream that has stood still longest has done so. It is 0 with no work in flight.
func (w *Watch) Oldest() time.Duration { return w.since(w.Progress.Oldest) }

// SinceLaunch returns the time since the process last launched, and whether it ever has.
func (w *Watch) SinceLaunch() (time.Duration, bool) {
	return w.since(w.Progress.LastLaunch), w.Progress.LastLaunch != 0
}

func (w *Watch) since(then int64) time.Duration {
	if then == 0 {
		return 0
	}
	return time.Duration(max(0, w.Progress.Time-then))
}

func (w *Watch) advance(progress gpulog.Progress) {
	w.Progress = progress
	w.Streams = w.coming.streams
	w.coming = streamList{}
	slices.SortStableFunc(w.Streams, likelierCauseFirst)
	w.Host = w.host.add(progress)
	if slices.ContainsFunc(w.Streams, isFull) {
		w.Host = HostWaiting
	}

	before := w.Stall
	w.Stall = w.findStall()
	goesOn := before != nil && w.Stall != nil && w.Stall.Since == before.Since
	switch {
	case goesOn:
		w.Stall.Reported = before.Reported
	case before != nil && before.Reported:
		w.end(before)
	}

	if w.Stall != nil && !w.Stall.Reported && w.Stall.Length() >= w.patience(w.Stall) {
		w.Stall.Reported = true
		w.Reported = w.Stall
	}
}

// isFull reports a stream in which a launch blocks, and spins. The driver queues about 1,000.
func isFull(s Stream) bool {
	const nearlyFull = 900
	return s.State == gpulog.StreamBusy && s.Behind >= nearlyFull
}

func (w *Watch) end(stall *Stall) {
	w.Ended = stall
	if stall.HeldUp != Ranks {
		w.usual = max(w.usual, stall.Length())
	}
}

// patience spares a program whose kernels take a minute each a report for every one.
func (w *Watch) patience(stall *Stall) time.Duration {
	if stall.HeldUp == Ranks {
		return ReportAfter
	}
	return max(ReportAfter, 2*w.usual)
}

// findStall returns the stall that the process is in, or nil.
func (w *Watch) findStall() *Stall {
	streams := slices.DeleteFunc(slices.Clone(w.Streams), func(s Stream) bool { return s.State != gpulog.StreamBusy })
	since := max(w.Progress.Oldest, w.Progress.LastFinish, w.lastLine)
	if len(streams) == 0 || w.since(since) < ShowAfter {
		return nil
	}

	stall := &Stall{Since: since, Until: w.Progress.Time, Streams: streams}
	switch {
	case mayCommunicate(stall.Class()):
		stall.HeldUp = Ranks
	case slices.ContainsFunc(streams, func(s Stream) bool { return s.Behind > 0 }):
		stall.HeldUp = Launches
	case w.Progress.Waiting > 0:
		stall.HeldUp = Thread
	case w.Stall != nil && w.Stall.Since == since: // a thread that waits in turns is still held up
		stall.HeldUp = w.Stall.HeldUp
	default:
		return nil
	}
	return stall
}

// likelierCauseFirst goes by the order of launching: a stream can wait only for work that was launched before its own.
func likelierCauseFirst(a, b Stream) int {
	return cmp.Compare(cmp.Or(a.Launched, a.Since), cmp.Or(b.Launched, b.Since))
}
