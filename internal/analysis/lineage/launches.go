package lineage

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

const (
	keptReplays = 1 << 14
	keptAnchors = 256
	// continuedWithin is how many replays back the start of a continued one is searched for.
	continuedWithin = 256

	// A device's clock is taken to be within anchorError of an anchor, and to drift from it by one part in driftRatio.
	anchorError = int64(10 * time.Microsecond)
	driftRatio  = 5000
)

// Launches finds the replay of a graph that wrote a line, for one process. Its zero value is ready.
//
// The line tells only its node and the device's clock. A record of that node tells which graph it is in, and clock
// anchors turn the line's time into that of the graph's replays.
type Launches struct {
	graphs  recent.Map[uint64, uint32] // by the Launch of a node
	replays []gpulog.Work              // in order of arrival
	anchors []gpulog.Anchor
}

// Add takes in the anchors and the graph launches of one batch.
func (l *Launches) Add(b *gpulog.Batch) {
	forgotten := max(0, len(l.anchors)-keptAnchors)
	l.anchors = append(l.anchors[forgotten:], b.Anchors...)

	if len(b.Process.Contexts) == 0 { // none of its kernels can log
		return
	}
	for i := range b.Work {
		w := &b.Work[i]
		switch {
		case w.Graph == 0 || w.Flags&gpulog.Folded != 0:
		case w.Kind == gpulog.Kernel:
			l.graphs.Put(LaunchOf(w).key(), w.Graph)
		case ContinuesReplay(w):
			l.lengthenReplay(w)
		case w.Kind == gpulog.Graph:
			l.addReplay(w)
		}
	}
}

func (l *Launches) addReplay(w *gpulog.Work) {
	if len(l.replays) >= 2*keptReplays {
		l.replays = slices.Delete(l.replays, 0, keptReplays)
	}
	l.replays = append(l.replays, *w)
}

func (l *Launches) lengthenReplay(rest *gpulog.Work) {
	latest := l.replays[max(0, len(l.replays)-continuedWithin):]
	for i := range latest {
		if w := &latest[i]; ReplayOf(w) == ReplayOf(rest) {
			w.End = max(w.End, rest.End)
		}
	}
}

// GraphOf returns the graph that a launch is a node of, or 0 if no record has shown it to be one.
func (l *Launches) GraphOf(launch Launch) uint32 { return l.graphs.Get(launch.key()) }

// OnlyReplay returns the replay of a graph that wrote a line, or nil unless exactly one can have. Ask only when the
// records of the replays around the line have had time to arrive. The result is valid until the next call of Add.
func (l *Launches) OnlyReplay(graph uint32, line gpulog.Origin) *gpulog.Work {
	written, ok := l.whenWritten(line)
	if !ok {
		return nil
	}

	var only *gpulog.Work
	anyUntimed := false
	for i := range l.replays {
		w := &l.replays[i]
		switch {
		case w.Graph != graph:
		case w.Flags&gpulog.Untimed != 0:
			anyUntimed = true
		case !written.overlaps(w):
		case only != nil:
			return nil
		default:
			only = w
		}
	}

	// A replay with no times may have run right beside this one.
	if only != nil && anyUntimed && !written.liesIn(only) {
		return nil
	}
	return only
}

// period is a stretch of time on the clock of the records of work.
type period struct{ start, end int64 }

func (p period) length() int64                { return p.end - p.start }
func (p period) overlaps(w *gpulog.Work) bool { return w.Start <= p.end && w.End >= p.start }
func (p period) liesIn(w *gpulog.Work) bool   { return w.Start <= p.start && w.End >= p.end }

// whenWritten returns the shortest period in which an anchor puts a line. It reports false if its device has none.
func (l *Launches) whenWritten(line gpulog.Origin) (shortest period, ok bool) {
	for _, anchor := range l.anchors {
		if anchor.Segment != uint32(line.Segment) {
			continue
		}
		elapsed := line.Clock - anchor.DeviceTime
		margin := anchorError + max(elapsed, -elapsed)/driftRatio
		p := period{start: anchor.Start + elapsed - margin, end: anchor.End + elapsed + margin}
		if !ok || p.length() < shortest.length() {
			shortest = p
			ok = true
		}
	}
	return shortest, ok
}
