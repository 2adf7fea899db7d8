package exporter

import (
	"cmp"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// flight is the work in flight of a process, or of several, at one time.
type flight struct {
	at, lastLaunch int64 // in Unix nanoseconds; the second is 0 before any launch
	unfinished     time.Duration
	host           hang.Host
	hostLine       string
	stall          *stall // or nil
}

// stall has the labels and the length of a hang.Stall.
type stall struct {
	kind, heldUp, suspects, line string
	length                       time.Duration
}

func newStall(s *hang.Stall) *stall {
	if s == nil {
		return nil
	}
	return &stall{
		kind:     s.Class().String(),
		heldUp:   string(s.HeldUp),
		suspects: text.Label(s.Suspects()),
		line:     s.Line(),
		length:   s.Length(),
	}
}

// longer takes nil for no stall.
func longer(a, b *stall) *stall {
	if a == nil || b != nil && b.length > a.length {
		return b
	}
	return a
}

// addFlight takes a batch's progress, and what the analysis has made of it.
func (p *process) addFlight(progress []gpulog.Progress, found *hang.Watch, recovered *hang.Stall) {
	if len(progress) == 0 {
		return
	}

	m := p.joinRank()
	m.firstSeen = cmp.Or(m.firstSeen, progress[0].Time)
	m.longest = longer(m.longest, newStall(recovered))
	m.flight = &flight{
		at:         found.Progress.Time,
		lastLaunch: found.Progress.LastLaunch,
		unfinished: found.Oldest(),
		host:       found.Host,
		hostLine:   found.Place.Line,
		stall:      newStall(found.Stall),
	}

	var reported float64
	if found.Reported != nil {
		reported = 1
	}
	p.tables[catalog.Stalls].row(reported, m.rank.labels()).add(catalog.Value, reported)
	p.addActiveTime(progress)
}

// isStalled is false for nil.
func (f *flight) isStalled() bool { return f != nil && f.stall != nil }

// together returns the flight of two processes of one rank. Either may be nil.
func together(a, b *flight) *flight {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	launchedLast := a
	if b.lastLaunch > a.lastLaunch {
		launchedLast = b
	}
	return &flight{
		at:         max(a.at, b.at),
		lastLaunch: launchedLast.lastLaunch,
		hostLine:   launchedLast.hostLine,
		unfinished: max(a.unfinished, b.unfinished),
		host:       max(a.host, b.host), // so a rank is idle only if all its processes are
		stall:      longer(a.stall, b.stall),
	}
}

// runningFlight returns nil if no process runs whose launches are followed.
func (r *rank) runningFlight() *flight {
	var all *flight
	for _, m := range r.running {
		all = together(all, m.flight)
	}
	return all
}

func (r *rank) longestRunning() *stall {
	var longest *stall
	for _, m := range r.running {
		longest = longer(longest, m.longest)
	}
	return longest
}

// keepLastFlight leaves the gauges of a process that ends to the totals.
func (r *rank) keepLastFlight(m *member) {
	r.longestEnded = longer(r.longestEnded, m.longest)
	if m.flight != nil && r.tellsMore(m.flight, r.ended) {
		r.ended = m.flight
	}
}

// tellsMore reports whether one last flight says more of how the rank ended than another, which may be nil.
func (r *rank) tellsMore(f, than *flight) bool {
	switch {
	case than == nil:
		return true
	case r.endedInStall(f) != r.endedInStall(than):
		return r.endedInStall(f)
	default:
		return f.at >= than.at
	}
}

// endedInStall reports whether a last flight has a stall that no restart of the rank has put behind it.
func (r *rank) endedInStall(last *flight) bool { return last.isStalled() && last.at >= r.lastStart }

// lastFlight is runningFlight for totals, in which a process that was killed in a stall still shows that.
func (r *rank) lastFlight() *flight {
	running := r.runningFlight()
	if running == nil || r.endedInStall(r.ended) {
		return together(running, r.ended)
	}
	return running
}

func (r *rank) putFlight(tables *tableSet, f *flight) {
	if f == nil {
		return
	}

	row := tables[catalog.Flight].row(0, r.labels())
	row.set(catalog.FlightUnfinished, f.unfinished.Seconds())
	if f.lastLaunch != 0 {
		row.set(catalog.FlightSinceLaunch, time.Duration(max(0, f.at-f.lastLaunch)).Seconds())
	}
	if f.host != hang.HostUnknown {
		r.put(tables[catalog.HostStates], 1, f.host.String(), f.hostLine)
	}
	if s := f.stall; s != nil {
		r.put(tables[catalog.Stall], s.length.Seconds(), s.kind, s.heldUp, s.suspects, s.line)
	}
}

func (r *rank) putLongestStall(tables *tableSet, s *stall) {
	if s != nil {
		r.put(tables[catalog.LongestStall], s.length.Seconds(), s.kind, s.suspects, s.line)
	}
}
