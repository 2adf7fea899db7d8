package analysis

import (
	"sync"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Reader takes a batch, and the findings on its process up to and including that batch. A process has the same
// Findings for all of its batches. A reader must change neither, and may use them only on the stage's goroutine.
type Reader func(*gpulog.Batch, *Findings)

// Output makes a gpulog.Sink of a [Reader]. Behind a [Stage] it reads that stage's findings. Fed directly, it runs
// the analyses by itself, but no trace generators, since its caller chooses those.
//
// A type that embeds an Output is one too. That is how the public sinks take findings with no method for it in
// their API. A stage calls their Reader, and not their Consume.
type Output struct {
	read  Reader
	needs Needs

	mu  sync.Mutex // guards own, and is taken before any lock that read takes
	own *analyzer
}

// NewOutput returns an output that calls read. The options hold only for batches that it is fed directly.
func NewOutput(o Options, needs Needs, read Reader) *Output {
	out := &Output{read: read, needs: needs}
	out.own = newAnalyzer(o, []gpulog.Sink{out})
	return out
}

// Consume implements gpulog.Sink, for batches that have passed no stage. Any goroutine may call it.
func (o *Output) Consume(b *gpulog.Batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.own.Consume(b)
}

// Release gives back the memory of the findings that an output made by itself, for processes that have not ended.
// It is no method, since the public sinks would then have it too.
func Release(o *Output) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for p := range o.own.processes {
		o.own.forget(p)
	}
}

// hasOutput is an Output, or a type that embeds one.
type hasOutput interface{ asOutput() *Output }

func (o *Output) asOutput() *Output { return o }
