package lineage

import (
	"slices"
	"time"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

const (
	// The list of replays has between these numbers of places. When it is full, the older half is forgotten.
	leastReplays = 16
	mostReplays  = 1 << 15
	replayBytes  = int(unsafe.Sizeof(gpulog.Work{}))

	keptAnchors = 256
	anchorBytes = int(unsafe.Sizeof(gpulog.Anchor{}))
	// continuedWithin is how many replays back the start of a continued one is searched for.
	continuedWithin = 256

	// A device's clock is taken to be within anchorError of an anchor, and to drift from it by one part in driftRatio.
	anchorError = int64(10 * time.Microsecond)
	driftRatio  = 5000
)

// Launches finds the replay of a graph that wrote a line, for one process. Its zero value is ready.
// It ends with Close.
//
// The line tells only its node and the device's clock. A record of that node tells which graph it is in, and clock
// anchors turn the line's time into that of the graph's replays.
type Launches struct {
	graphs  recent.Map[uint64, uint32] // by the Launch of a node
	replays []gpulog.Work              // in order of arrival
	anchors []gpulog.Anchor
	account quota.Account

	// A line from before this time may be of a replay that is forgotten.
	forgottenUntil int64
}

// Add takes in the anchors and the graph launches of one batch.
func (l *Launches) Add(b *gpulog.Batch) {
	l.account.Use = quota.Lineage
	l.addAnchors(b.Anchors)

	if len(b.Process.Contexts) == 0 { // none of its kernels can log
		return
	}
	if l.graphs.Bytes == nil {
		l.graphs = recent.Map[uint64, uint32]{Use: quota.Lineage, Bytes: recent.Each[uint32](mapEntryBytes)}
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

func (l *Launches) addAnchors(anchors []gpulog.Anchor) {
	if len(anchors) == 0 {
		return
	}
	all := slices.Concat(l.anchors, anchors)
	l.account.Give(len(l.anchors) * anchorBytes)
	l.anchors = slices.Clone(all[max(0, len(all)-keptAnchors):])
	l.account.Force(len(l.anchors) * anchorBytes)
}

func (l *Launches) addReplay(w *gpulog.Work) {
	if len(l.replays) == cap(l.replays) {
		places := l.account.Refit(cap(l.replays), replayBytes, leastReplays, mostReplays)
		forgotten := max(0, len(l.replays)-places/2)
		l.forget(l.replays[:forgotten], w.End, places < mostReplays)
		l.replays = append(make([]gpulog.Work, 0, places), l.replays[forgotten:]...)
	}
	l.replays = append(l.replays, *w)
}

func (l *Launches) forget(replays []gpulog.Work, now int64, early bool) {
	shed := 0
	for i := range replays {
		l.forgottenUntil = max(l.forgottenUntil, replays[i].End)
		if early && now-replays[i].End < NeededFor {
			shed++
		}
	}
	quota.Shed(quota.Lineage, shed)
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
	if !ok || l.forgottenUntil != 0 && written.start <= l.forgottenUntil {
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

// Close gives back the memory.
func (l *Launches) Close() {
	l.graphs.Close()
	l.account.Close()
	*l = Launches{}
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
