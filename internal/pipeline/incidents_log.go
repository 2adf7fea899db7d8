package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
)

const (
	// gatherTime is how long a line waits for other ranks with the same story.
	gatherTime = time.Second
	// sameStoryWithin keeps apart the incidents of a recording, which is read much faster than they happened.
	sameStoryWithin = 5 * time.Second

	// Each kind of verdict may have linesInBurst lines at once, and then one every lineEvery.
	linesInBurst = 8
	lineEvery    = 10 * time.Second

	// These bound what waits for a log that takes no lines.
	maxWaitingLines = 256
	maxRanksInLine  = 1 << 14
)

// incidentLog writes few lines however many ranks there are, and on a goroutine of its own, since a log can block.
type incidentLog struct {
	log     *slog.Logger
	closing chan struct{}
	close   func()
	writer  sync.WaitGroup

	mu        sync.Mutex
	waiting   []*incidentLine
	limits    map[limitKey]*rate.Limiter
	leftOut   int // events
	isWriting bool
}

// limitKey keeps a flood of kills from taking the line of a fault.
type limitKey struct {
	kind    verdict.Kind
	isError bool
}

func newIncidentLog(log *slog.Logger) *incidentLog {
	l := &incidentLog{log: log, closing: make(chan struct{}), limits: map[limitKey]*rate.Limiter{}}
	l.close = sync.OnceFunc(func() { close(l.closing) })
	return l
}

// add never waits for the log.
func (l *incidentLog) add(e event) {
	l.mu.Lock()
	defer l.mu.Unlock()

	if line := l.lineFor(e); line != nil && len(line.ranks) < maxRanksInLine {
		line.ranks = append(line.ranks, e.rank)
	} else {
		l.leftOut++
	}
	if !l.isWriting {
		l.isWriting = true
		l.writer.Go(l.write)
	}
}

// lineFor returns nil if the event needs a new line, and there is no room for one.
func (l *incidentLog) lineFor(e event) *incidentLine {
	for _, line := range l.waiting {
		if line.story == e.story && time.Duration(e.at-line.at).Abs() <= sameStoryWithin {
			return line
		}
	}

	key := limitKey{kind: e.kind, isError: e.isError}
	if l.limits[key] == nil {
		l.limits[key] = rate.NewLimiter(rate.Every(lineEvery), linesInBurst)
	}
	if len(l.waiting) == maxWaitingLines || !l.limits[key].AllowN(time.Unix(0, e.at), 1) {
		return nil
	}
	line := &incidentLine{event: e}
	l.waiting = append(l.waiting, line)
	return line
}

// write runs until nothing waits.
func (l *incidentLog) write() {
	for {
		select {
		case <-time.After(gatherTime):
		case <-l.closing:
		}
		lines, leftOut := l.take()
		if len(lines) == 0 && leftOut == 0 {
			return
		}

		for _, line := range lines {
			line.writeTo(l.log)
		}
		if leftOut > 0 {
			l.log.Warn("More incidents than the log has lines for; the metrics have them all", "left_out", leftOut)
		}
	}
}

func (l *incidentLog) take() (lines []*incidentLine, leftOut int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines = l.waiting
	leftOut = l.leftOut
	l.waiting = nil
	l.leftOut = 0
	l.isWriting = len(lines) > 0 || leftOut > 0
	return lines, leftOut
}

// flush writes what waits, and gives up when ctx ends. No event may come after it.
func (l *incidentLog) flush(ctx context.Context) {
	l.close()
	select {
	case <-whenDone(&l.writer):
	case <-ctx.Done():
	}
}
