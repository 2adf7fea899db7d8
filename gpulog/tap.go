package gpulog

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// tapEvery is short because nothing holds a producer back for a tap: it reuses space once the exporter has read it.
const tapEvery = time.Millisecond

// Tap copies what running producers write from their host code, beside the exporter that drains them. It changes
// nothing in their logs. It leaves out the estimates and samples of light timers, and what kernels log.
//
// The zero value is ready. It ends with Close.
type Tap struct {
	logs []*tappedLog
}

// tappedLog has cursors of its own, in place of those that the log file keeps for the exporter.
type tappedLog struct {
	*mappedLog
	reported [producerReasons]atomic.Uint64
}

// Add starts on the producers that now run in dir, from their next record on.
func (t *Tap) Add(dir string) error {
	logs, err := openRunning(dir)
	for _, log := range logs {
		tapped := &tappedLog{mappedLog: log}
		err = errors.Join(err, shm.Guard(tapped.skipPast))
		t.logs = append(t.logs, tapped)
	}
	return err
}

// Run hands sink their records until ctx ends, or all of them have. A stretch that a producer wrote over before it was
// copied counts as Damaged.
func (t *Tap) Run(ctx context.Context, sink Sink) {
	a := newArena()
	sink = withoutEstimates(sink)
	for len(t.logs) > 0 {
		leaving := ctx.Err() != nil
		t.logs = slices.DeleteFunc(t.logs, func(log *tappedLog) bool {
			_, exit, err := log.pollWith(log.copyUpTo, a, sink, leaving)
			isDone := err != nil || exit != Running
			if isDone {
				log.close()
			}
			return isDone
		})
		time.Sleep(tapEvery)
	}
}

// Close lets go of the logs that Run has not finished.
func (t *Tap) Close() {
	for _, log := range t.logs {
		log.close()
	}
	t.logs = nil
}

// withoutEstimates leaves out what samples give, which is wrong without the counts that the exporter takes.
func withoutEstimates(sink Sink) Sink {
	return SinkFunc(func(b *Batch) {
		b.Samples = b.Samples[:0]
		b.Work = slices.DeleteFunc(b.Work, func(w Work) bool { return w.Flags&Estimated != 0 })
		sink.Consume(b)
	})
}

// skipPast passes over what was written and dropped before the tap came.
func (l *tappedLog) skipPast() error {
	l.ownTail = &atomic.Uint64{}
	l.ownTail.Store(l.hostHead())
	for reason := range producerReasons {
		l.reported[reason].Store(l.segments[hostSegment].Dropped[reason].Load())
	}
	return nil
}

// copyUpTo is drainUpTo for the host's ring alone.
func (l *tappedLog) copyUpTo(hostHead uint64, a *arena, sink Sink, exit Exit) (fill float64) {
	p := pass{logFile: &l.logFile, arena: a, sink: sink, exit: exit}
	host := l.segments[hostSegment]
	p.readHostDictionary()
	for reason := range producerReasons {
		a.lose(Loss{Records: takeGain(&host.Dropped[reason], &l.reported[reason]), Reason: reason})
	}

	if behind := hostHead - l.ownTail.Load(); behind > host.Ring.Size() {
		overwritten := behind - host.Ring.Size()
		a.lose(Loss{Records: 1, Bytes: overwritten * frames.WordBytes, Reason: Damaged})
		l.ownTail.Add(overwritten)
	}
	fill = p.readHostRing(hostHead)
	p.finish()
	return fill
}
