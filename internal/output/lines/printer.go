package lines

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

const (
	// The queue holds queuedSeconds of the budget, and at least minQueued lines.
	queuedSeconds = 8
	minQueued     = 2048

	linesPerWrite = 256
)

// Options configure a [Printer].
type Options struct {
	PerSecond float64 // negative for all lines, with the sink waiting for the stream
	JSON      bool
	Ledger    *budget.Ledger
}

// Printer is a gpulog.Sink that writes lines to a stream, which may block without harm.
type Printer struct {
	picker *Picker
	queue  *budget.Queue[Line]
}

// NewPrinter returns a printer, which must be closed.
func NewPrinter(w io.Writer, o Options) *Printer {
	out := &stream{w: w, json: o.JSON}
	queue := budget.NewQueue(budget.QueueOptions[Line]{
		Signal: budget.Logs,
		Ledger: o.Ledger,
		Size:   max(minQueued, queuedSeconds*int(o.PerSecond)),
		Batch:  linesPerWrite,
		Wait:   o.PerSecond < 0,
		Bytes:  func(line Line) int { return line.Bytes() },
		Send:   out.send,
	})
	return &Printer{picker: NewPicker(o.PerSecond, o.Ledger), queue: queue}
}

// Consume implements gpulog.Sink.
func (p *Printer) Consume(b *gpulog.Batch) {
	p.picker.Pick(b, func(line Line) { p.queue.Put(line) })
}

// Close writes the lines that are left, until ctx ends.
func (p *Printer) Close(ctx context.Context) error {
	return p.queue.Close(ctx)
}

// stream is the destination of a printer's queue, and is used only by that queue's goroutine.
type stream struct {
	w      io.Writer
	json   bool
	buffer bytes.Buffer
}

// send makes one write of whole lines. A stream rejects none.
func (s *stream) send(_ context.Context, lines []Line) (rejected int, err error) {
	s.buffer.Reset()
	for i := range lines {
		if err := s.encode(&lines[i]); err != nil {
			return 0, err
		}
	}
	_, err = s.w.Write(s.buffer.Bytes())
	return 0, err
}

func (s *stream) encode(line *Line) error {
	if s.json {
		encoder := json.NewEncoder(&s.buffer)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(line)
	}
	s.buffer.WriteString(line.String())
	return s.buffer.WriteByte('\n')
}
