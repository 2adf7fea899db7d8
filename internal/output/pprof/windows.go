package pprof

import (
	"context"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
)

// Windows is a gpulog.Sink that makes profiles of its input while they are asked for, and otherwise does nothing.
type Windows struct {
	*analysis.Output
	ended    chan struct{}
	underWay sync.WaitGroup // until they have been delivered

	mu   sync.Mutex // guards open and its profiles, and the closing of ended
	open map[*Profile]bool
}

// NewWindows returns a sink with no profile under way.
func NewWindows() *Windows {
	w := &Windows{ended: make(chan struct{}), open: map[*Profile]bool{}}
	w.Output = analysis.NewOutput(analysis.Options{}, needs, w.read)
	return w
}

func (w *Windows) read(b *gpulog.Batch, found *analysis.Findings) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for p := range w.open {
		p.read(b, found)
	}
}

// Encoder writes a profile in some format, as [Profile.Encode] does.
type Encoder func(*Profile) []byte

// Profile calls deliver with an encoded profile of the next stretch of time, which is cut short by [Windows.Close].
// If ctx ends first, it returns with no call. Any goroutine may call it.
func (w *Windows) Profile(ctx context.Context, length time.Duration, encode Encoder, deliver func([]byte)) {
	p := New()
	began := time.Now()
	if w.begin(p) {
		defer w.underWay.Done()
	}

	select {
	case <-time.After(length):
	case <-w.ended:
	case <-ctx.Done():
	}
	w.end(p)
	if ctx.Err() != nil {
		p.Close()
		return
	}

	p.coverage.start = began.UnixNano()
	p.coverage.end = began.UnixNano() + int64(time.Since(began))
	encoded := encode(p)
	p.Close()
	deliver(encoded)
}

// begin reports whether there may be more input.
func (w *Windows) begin(p *Profile) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hasEnded() {
		return false
	}
	w.open[p] = true
	w.underWay.Add(1)
	return true
}

func (w *Windows) end(p *Profile) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.open, p)
}

func (w *Windows) hasEnded() bool {
	select {
	case <-w.ended:
		return true
	default:
		return false
	}
}

// Close says that the input has ended. It returns when the profiles under way have been delivered with what they have.
func (w *Windows) Close() {
	w.mu.Lock()
	if !w.hasEnded() {
		close(w.ended)
	}
	w.mu.Unlock()
	w.underWay.Wait()
}
