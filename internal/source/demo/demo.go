// Package demo plays a recording from a real GPU as if it were happening now.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"maps"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// recording is made by test/gpu's TestRecordings.
//
//go:embed demo.gpulog.gz
var recording []byte

// longestPause cuts short the stretches in which the recorded programs were starting up.
const longestPause = 200 * time.Millisecond

// Play delivers the recording once, with its times moved to the present. If paced, it takes
// about as long as the recording did, and delivers the rest at once when ctx ends.
func Play(ctx context.Context, sink gpulog.Sink, paced bool) error {
	in, err := gzip.NewReader(bytes.NewReader(recording))
	if err != nil {
		return err
	}
	return gpulog.Read(in, &player{
		ctx:           ctx,
		sink:          sink,
		paced:         paced,
		sessionSuffix: "-" + strconv.FormatInt(time.Now().UnixNano(), 36),
		renamed:       map[*gpulog.Process]bool{},
	})
}

// player is one playing of the recording.
type player struct {
	ctx   context.Context
	sink  gpulog.Sink
	paced bool

	sessionSuffix string
	renamed       map[*gpulog.Process]bool

	lastBusy int64 // the recorded time of the last batch with work or logs, or 0
	offset   int64 // from recorded times to the present, in nanoseconds; 0 until a batch has had a time
}

// Consume implements gpulog.Sink.
func (p *player) Consume(b *gpulog.Batch) {
	p.renameSession(b.Process)
	if p.paced {
		p.waitFor(b)
	}
	p.updateOffset(b.Time)

	// A sink must not change the batch that it is given.
	moved := gpulog.Batch{Process: b.Process, Status: b.Status}
	moved.Append(b)
	moved.Shift(p.offset)
	p.sink.Consume(&moved)
}

// renameSession gives a process a session of this playing's own, since the ids of its spans derive from that.
func (p *player) renameSession(process *gpulog.Process) {
	if p.renamed[process] {
		return
	}
	p.renamed[process] = true
	process.Facts = maps.Clone(process.Facts)
	process.Facts["session"] += p.sessionSuffix
}

// waitFor sleeps for the time between the last busy batch and this one, if it is busy too.
func (p *player) waitFor(b *gpulog.Batch) {
	isBusy := len(b.Work) > 0 || len(b.Logs) > 0
	if !isBusy || b.Time == 0 {
		return
	}
	if p.lastBusy != 0 && p.ctx.Err() == nil {
		time.Sleep(min(time.Duration(b.Time-p.lastBusy), longestPause))
	}
	p.lastBusy = b.Time
}

// updateOffset puts the first batch at the present. Paced playing does so again whenever
// a pause that was cut short would put a batch in the future.
func (p *player) updateOffset(recorded int64) {
	now := time.Now().UnixNano()
	isFirst := p.offset == 0 && recorded != 0
	isAhead := p.paced && recorded+p.offset > now
	if isFirst || isAhead {
		p.offset = now - recorded
	}
}
