package lines

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

// Printer is a gpulog.Sink that writes lines to a stream, which may block without harm.
type Printer struct {
	picker *Picker
	*budget.Queue[Line]
}

// Options configure a [Printer].
type Options struct {
	PerSecond float64 // negative for all lines, with the sink waiting for the stream
	JSON      bool
	Ledger    *budget.Ledger
}

// NewPrinter returns a printer, which must be closed.
func NewPrinter(w io.Writer, o Options) *Printer {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	return &Printer{NewPicker(o.PerSecond, o.Ledger), budget.NewQueue(budget.QueueOptions[Line]{
		Signal: budget.Logs, Ledger: o.Ledger, Size: max(2048, 8*int(o.PerSecond)), Batch: 256, Wait: o.PerSecond < 0,
		Send: func(_ context.Context, lines []Line) (int, error) {
			out.Reset()
			for i := range lines {
				if !o.JSON {
					out.WriteString(lines[i].String() + "\n")
				} else if err := encoder.Encode(&lines[i]); err != nil {
					return 0, err
				}
			}
			_, err := w.Write(out.Bytes())
			return 0, err
		},
	})}
}

// Consume implements gpulog.Sink.
func (p *Printer) Consume(b *gpulog.Batch) { p.picker.Pick(b, func(l Line) { p.Put(l) }) }
