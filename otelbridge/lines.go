package otelbridge

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/lineage"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// launchWait is how long a line waits for the record of its launch.
	launchWait = int64(5 * time.Second)
	// replayWait is how long a line from a graph waits for the records of all replays that may have written it.
	replayWait = int64(1500 * time.Millisecond)

	maxWaitingLines = 1 << 14
)

// line is a log line that the budget has kept, on its way to the span of the launch that wrote it.
type line struct {
	lines.Line
	launch   lineage.Launch
	chosenAt int64
	settled  bool  // it has its span, or will get none
	span     *span // nil if it has none
}

// priority returns that of the launch that wrote the line.
func (l *line) priority() budget.Priority {
	if l.Severity == gpulog.Error {
		return budget.Urgent
	}
	return budget.Preferred
}

// settle gives the line its span, or none if s is nil.
func (l *line) settle(s *span) {
	l.span = s
	l.settled = true
	if s != nil && l.Severity == gpulog.Error {
		s.setError(l.Message)
	}
}

func (p *process) chooseLines(b *gpulog.Batch) {
	p.linePicker.Pick(b, func(picked lines.Line) {
		launch, expected := lineage.Writer(b, picked.Origin)
		l := &line{Line: picked, launch: launch, chosenAt: p.found.Now}
		mayWait := expected && p.spans != nil
		if l.Bytes() > p.roomToWait() {
			if mayWait {
				quota.Shed(quota.Lineage, 1)
			}
			p.emitLine(l)
			return
		}

		p.waiting.Force(l.Bytes())
		p.lines = append(p.lines, l)
		if mayWait {
			p.linesWaiting.Add(launch, l)
		} else {
			l.settle(nil)
		}
	})
}

// linkGraphLines settles the lines that graphs' nodes wrote, once they have waited for the replays' records.
func (p *process) linkGraphLines() {
	for _, l := range p.lines {
		hasWaited := p.ending || p.since(l.chosenAt) >= replayWait
		if l.settled || !hasWaited {
			continue
		}
		if graph := p.found.Launches.GraphOf(l.launch); graph != 0 {
			l.settle(p.replaySpan(graph, l))
		}
	}
}

// replaySpan returns the span of the replay that wrote a line, or nil if that is not certain or gets no span.
func (p *process) replaySpan(graph uint32, l *line) *span {
	replay := p.found.Launches.OnlyReplay(graph, l.Origin)
	if replay == nil {
		return nil
	}
	if s := p.graphSpans.Get(lineage.ReplayOf(replay)); s != nil {
		return s
	}
	if p.admit(l.priority(), replay.Region) {
		return p.keep(replay)
	}
	return nil
}

// sendLines sends the lines whose wait is over.
func (p *process) sendLines() {
	noneMayWait := p.ending || len(p.lines) > maxWaitingLines
	p.lines = slices.DeleteFunc(p.lines, func(l *line) (sent bool) {
		if p.stillWaits(l) && !noneMayWait {
			return false
		}
		p.waiting.Give(l.Bytes())
		p.emitLine(l)
		return true
	})

	p.linesWaiting.Clear()
	for _, l := range p.lines {
		if !l.settled {
			p.linesWaiting.Add(l.launch, l)
		}
	}
}

// stillWaits reports whether a line waits for its launch's record, or for that launch's span to get a trace.
func (p *process) stillWaits(l *line) bool {
	if !l.settled {
		return p.since(l.chosenAt) < launchWait
	}
	return l.span != nil && !l.span.isPlaced()
}
