package gpulog

import (
	"sync/atomic"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
)

// progressEvery is the least time between two records of progress. At the default interval they come 400 ms apart.
const progressEvery = 350 * time.Millisecond

// listAfter is how long a stream stands still before its unfinished work is listed.
const listAfter = 500 * time.Millisecond

// hasTracks tells a segment of tracks from one with a dictionary and a ring.
func (p *pass) hasTracks(index int) bool {
	return index != hostSegment && p.segments[index].Tracks.Load() != 0
}

// tracks returns those of all segments, in order.
func (p *pass) tracks() []track {
	tracks := p.flight.tracks[:0]
	var markers *wire.Markers
	for index, segment := range p.segments {
		if !p.hasTracks(index) {
			continue
		}
		page, inSegment := segment.FirstTracks(min(segment.Tracks.Load(), uint64(wire.MaxTracks-len(tracks))))
		if markers == nil {
			markers = page
		}
		for i := range inSegment {
			number := len(tracks) + 1
			tracks = append(tracks, track{TrackAndEntries: &inSegment[i], number: uint32(number), marker: &markers[number-1]})
		}
	}
	p.flight.tracks = tracks
	return tracks
}

// flightReader is what a logFile keeps in order to read work in flight.
type flightReader struct {
	readAt int64
	tracks []track // only to spare an allocation

	failures     failureCounts // whose names and memory the pass at hand reads
	lastFailures failureCounts // as of the start of that pass
}

type failureCounts struct{ faults, allocations uint32 }

// findFailures comes before the rest of a pass. A failure's records of memory are written just before it. If the ring
// has grown since its head was taken, those of the latest may be out of reach, and it waits for the next pass.
func (p *pass) findFailures(hostHead uint64) {
	now := failureCounts{faults: p.header.Fault.Count.Load(), allocations: p.header.Allocation.Count.Load()}
	f := &p.flight
	f.failures = f.lastFailures
	if p.exit != Running || p.hostHead() == hostHead {
		f.failures = now
	}
	f.lastFailures = now
}

// readProgress adds to the batch the process's faults, its unfinished work and its progress, if that is due.
func (p *pass) readProgress(now int64) {
	if p.header.Followed.Load() == 0 {
		return
	}
	p.takeFailure(&p.header.Allocation, p.flight.failures.allocations)
	faulted := p.takeFailure(&p.header.Fault, p.flight.failures.faults)
	due := faulted || p.exit != Running || time.Duration(now-p.flight.readAt).Abs() >= progressEvery
	faultWaits := p.flight.failures.faults != p.flight.lastFailures.faults // its streams would seem to have finished
	if !due || faultWaits && !faulted {
		return
	}
	p.flight.readAt = now

	progress := p.vitals(now)
	for _, t := range p.tracks() {
		position := t.look(progress.Time)
		progress.add(t, position)

		stoodStill := position.state == StreamBusy && time.Duration(progress.Time-t.Since.Load()) >= listAfter
		isNewsOfFault := position.state == StreamFailed && faulted && t.Reported.Swap(1) == 0
		isLeftOver := position.state != StreamFailed && p.exit != Running
		if stoodStill || isNewsOfFault || isLeftOver {
			p.listUnfinished(t, position, progress.Time)
		}
	}
	if Capture(p.header.Capture.Load()) != Capturing { // launches are not seen
		progress.LastLaunch = 0
	}
	p.arena.Progress = append(p.arena.Progress, progress)
}

// takeFailure adds a failure to the batch, unless some reader has passed it on. It reports whether it did.
func (p *pass) takeFailure(f *wire.Failure, count uint32) bool {
	if f.Reported.Load() >= count {
		return false
	}
	f.Reported.Store(count)
	p.arena.Faults = append(p.arena.Faults, Fault{
		Time:     f.Time.Load(),
		Bytes:    f.Bytes.Load(),
		Launches: f.Launches.Load(),
		Code:     f.Code.Load(),
		Device:   uint8(f.Device.Load()),
	})
	return true
}

// vitals returns the part of a record of progress that the header holds.
func (p *pass) vitals(now int64) Progress {
	h := p.header
	progress := Progress{
		Time:     now,
		Measured: h.Measured.Load(),
		CPU:      h.CPU.Load(),
		Written:  h.Written.Load(),
		Waiting:  h.Waiting.Load(),
		Exited:   uint8(min(h.Exited.Load(), 1)),
		ExitCode: uint8(h.ExitCode.Load()),
		Stack:    h.Stack.Load() % MaxStacks,
	}
	if now == 0 { // a saved log stands at the last time that the process wrote in it
		progress.Time = max(progress.Measured, 1)
	}
	return progress
}

func (g *Progress) add(t track, at position) {
	g.Launches += at.launched
	g.LastLaunch = max(g.LastLaunch, t.LaunchedAt.Load())
	g.LastFinish = max(g.LastFinish, t.FinishedAt.Load())
	if since := t.Since.Load(); since != 0 && (g.Oldest == 0 || since < g.Oldest) {
		g.Oldest = since
	}
}

// track is a stream's track, and the word in which its markers are stored.
type track struct {
	*wire.TrackAndEntries
	number uint32
	marker *atomic.Uint32
}

// position is how far a stream has come.
type position struct {
	launched, finished uint64
	state              StreamState
}

// answerLasts is how long the driver's word that a stream is busy holds. The library asks again every 100 ms, unless
// its process has been stopped, and then the stream may well finish unseen.
const answerLasts = 2 * time.Second

func (t track) position(now int64) position {
	marker := t.marker.Load() // first, so that it is of a launch that has been counted
	finished := max(t.Finished.Load(), t.SeenFinished.Load())
	launched := t.Launched.Load()
	if behind := uint64(uint32(launched) - marker); behind <= launched {
		finished = max(finished, launched-behind)
	}

	at := position{launched: launched, finished: min(finished, launched)}
	saidBusy := t.Busy.Load() > at.finished && time.Duration(now-t.BusyAt.Load()) < answerLasts
	switch {
	case t.Failed.Load() != 0:
		at.state = StreamFailed
	case at.finished < at.launched && (saidBusy || t.Marked.Load() > at.finished):
		at.state = StreamBusy
	}
	return at
}

// look returns the stream's position, and notes in the file what has changed since any reader last looked.
func (t track) look(now int64) position {
	at := t.position(now)
	if t.SeenLaunched.Swap(at.launched) != at.launched {
		t.LaunchedAt.Store(now)
	}
	advanced := t.SeenFinished.Swap(at.finished) != at.finished
	if advanced {
		t.FinishedAt.Store(now)
	}

	switch {
	case at.state != StreamBusy:
		t.Since.Store(0)
	case advanced || t.Since.Load() == 0:
		t.Since.Store(now)
	}
	return at
}
