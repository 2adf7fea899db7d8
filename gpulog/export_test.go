package gpulog

import (
	"math/bits"
	"path/filepath"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/generate"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// What the tests need of the package's insides. They are in package gpulog_test, because testkit imports this one.

var (
	Sprintf   = sprintf
	NextWait  = nextWait
	NewPacer  = newPacer
	SiteEntry = (*Site).entry
)

const (
	LogHeadWords    = logHeadWords
	ProducerReasons = producerReasons
)

// Drained takes the pacer through a drain that takes no time.
func (p *pacer) Drained(fill float64) time.Duration {
	p.begin()
	return p.untilNext(fill)
}

// FrameKinds lists the kinds of frame that hold records, by number.
func FrameKinds() []generate.Kind {
	all := []generate.Kind{{Number: int(statusFrame), Name: "status", Struct: "Status"}}
	for _, k := range kinds {
		info := k.info()
		if info.number == noFrame {
			continue
		}
		all = append(all, generate.Kind{
			Number: int(info.number),
			Name:   info.name,
			Struct: k.reflected(&Batch{}).Type().Elem().Name(),
			Body:   info.body,
			NoC:    info.onlyInRecordings,
		})
	}
	slices.SortFunc(all, func(a, b generate.Kind) int { return a.Number - b.Number })
	return all
}

// NewLogReader starts a reader on the memory of a log file. Each call of the result is one pass.
func NewLogReader(memory []byte, sink Sink) (func(Exit), error) {
	log := newLogFile(wallClock)
	a := newArena()
	pass := func(exit Exit) { log.drain(a, sink, exit) }
	return pass, log.view(memory)
}

// Skip moves an unread log's cursors forward, as if that many words had passed.
func (w *Writer) Skip(words uint64) {
	w.segment.Head.Store(words)
	w.segment.Tail.Store(words)
}

// Raw writes a frame of any kind.
func (w *Writer) Raw(number frames.Kind, body ...uint64) {
	frame := append(make([]uint64, frames.HeadWords), body...)
	w.store(frame, number, 1, ordinary)
}

// SetCapture writes any number as the state of capture.
func (w *Writer) SetCapture(state uint32) { w.file.header.Capture.Store(state) }

// AddCounters adds a segment with room for at least n counters, none of which is ready.
func (w *Writer) AddCounters(n uint64) (wire.Segment, error) {
	const counterBytes = 128
	return w.file.addSegment(max(wire.Page, uint64(1)<<bits.Len64(n*counterBytes-1)), wire.Page, shm.Request{})
}

// Header returns the log's header.
func (w *Writer) Header() *wire.Header { return w.file.header }

// Kill ends the log as the death of its process would.
func (w *Writer) Kill() error {
	defer func() { w.file = nil }()
	return w.file.close()
}

// Path returns the log's file name.
func (w *Writer) Path() string { return filepath.Join(w.file.dir.Name(), w.file.name) }
