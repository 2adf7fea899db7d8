package otelbridge

import (
	"slices"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

const (
	// launchWait is how long a line waits for the record of its launch, and graphWait for all of the
	// graph launches that it could belong to.
	launchWait = int64(5 * time.Second)
	graphWait  = int64(1500 * time.Millisecond)
	// A device's clock is taken to be within anchorSlack of an anchor, and to drift one part in drift.
	anchorSlack = int64(10 * time.Microsecond)
	drift       = 5000

	maxWaitingLines = 1 << 14
	recentLaunches  = 1 << 14
)

// line is a log line on its way.
type line struct {
	lines.Line
	key     launchKey
	read    int64
	span    *span
	settled bool // it has its span, or will get none
}

type launchKey struct{ context, launch uint32 }

func (l *line) priority() budget.Priority {
	if l.Severity == gpulog.Error {
		return budget.Urgent
	}
	return budget.Sampled
}

func (l *line) attach(s *span) {
	if l.span, l.settled = s, true; l.Severity == gpulog.Error && s.Status == nil && !s.sent {
		s.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: l.Message}
	}
}

// linker finds the launch that wrote a line. Outside graphs the grid id settles it. A graph's node
// has the same id in every replay, so there the line's time has to, by way of the clock anchors.
type linker struct {
	lines   []*line
	wanted  map[launchKey][]*line
	filter  [64]uint64 // a bit for the low part of each wanted id, which spares most records the map
	graphOf generations[uint32]
	replays []gpulog.Work
	anchors []gpulog.Anchor
}

func (k *linker) mayBeWanted(launch uint32) bool { return k.filter[launch/64%64]>>(launch%64)&1 != 0 }

func (p *process) takeLines(b *gpulog.Batch) {
	p.anchors = append(p.anchors[max(0, len(p.anchors)-256):], b.Anchors...)
	p.picker.Pick(b, func(picked lines.Line) {
		l := &line{Line: picked, read: p.now}
		l.key = launchKey{uint32(p.source.Contexts[l.Origin.Segment].Int("context")), l.Origin.Launch}
		p.lines = append(p.lines, l)
		if l.settled = p.spans == nil || l.Block == nil || l.key.context == 0 || b.Capture > gpulog.Capturing; !l.settled {
			p.want(l)
		}
	})
}

func (k *linker) want(l *line) {
	if k.wanted == nil {
		k.wanted = map[launchKey][]*line{}
	}
	k.wanted[l.key] = append(k.wanted[l.key], l)
	k.filter[l.key.launch/64%64] |= 1 << (l.key.launch % 64)
}

func (k launchKey) packed() uint64 { return uint64(k.context)<<32 | uint64(k.launch) }

// observe learns from a record, and returns the lines that its launch is certain to have written.
func (p *process) observe(w *gpulog.Work) []*line {
	key := launchKey{w.Context, w.Launch}
	switch {
	case p.logs == nil || len(p.source.Contexts) == 0:
	case w.Kind == gpulog.Graph && w.Count == 0:
		for i := len(p.replays) - 1; i >= max(0, len(p.replays)-256); i-- {
			if graphKey(&p.replays[i]) == graphKey(w) {
				p.replays[i].End = max(p.replays[i].End, w.End)
			}
		}
	case w.Kind == gpulog.Graph:
		if len(p.replays) >= 2*recentLaunches {
			p.replays = slices.Delete(p.replays, 0, recentLaunches)
		}
		p.replays = append(p.replays, *w)
	case w.Kind == gpulog.Kernel && w.Graph != 0:
		p.graphOf.put(key.packed(), w.Graph)
	case w.Kind == gpulog.Kernel:
		waiting := p.wanted[key]
		delete(p.wanted, key)
		return waiting
	}
	return nil
}

// linkGraphLines gives a line to a graph's launch when no other launch of it can have written the line.
func (p *process) linkGraphLines() {
	for _, l := range p.lines {
		if l.settled || !p.ending && p.now-l.read < graphWait {
			continue
		}
		graph := p.graphOf.get(l.key.packed())
		if graph == 0 {
			continue
		}
		l.settled = true
		w := p.onlyReplay(l, graph)
		if w == nil {
			continue
		}
		if s := p.graphs[graphKey(w)]; s != nil {
			l.attach(s)
		} else if p.admit(&habit{}, l.priority(), w.Region) {
			l.attach(p.hold(w))
		}
	}
}

func (k *linker) onlyReplay(l *line, graph uint32) (only *gpulog.Work) {
	var from, to int64
	for _, a := range k.anchors {
		since := l.Origin.Clock - a.DeviceTime
		slack := anchorSlack + max(since, -since)/drift
		if a.Segment == uint32(l.Origin.Segment) && (to == 0 || a.End-a.Start+2*slack < to-from) {
			from, to = a.Start+since-slack, a.End+since+slack
		}
	}
	untimed := false
	for i := range k.replays {
		if w := &k.replays[i]; w.Graph == graph && w.Flags&gpulog.Untimed != 0 {
			untimed = true
		} else if w.Graph == graph && w.Start <= to && w.End >= from {
			if only != nil {
				return nil
			}
			only = w
		}
	}
	if only != nil && untimed && (from < only.Start || to > only.End) { // that launch may lie next to this one
		return nil
	}
	return only
}

// sendLines sends the lines whose wait is over.
func (p *process) sendLines() {
	impatient := p.ending || len(p.lines) > maxWaitingLines
	p.lines = slices.DeleteFunc(p.lines, func(l *line) bool {
		waiting := !l.settled && p.now-l.read < launchWait || l.span != nil && l.span.family == nil && !l.span.dropped
		if waiting && !impatient {
			return false
		}
		p.emit(l)
		return true
	})
	clear(p.wanted)
	p.filter = [64]uint64{}
	for _, l := range p.lines {
		if !l.settled {
			p.want(l)
		}
	}
}
