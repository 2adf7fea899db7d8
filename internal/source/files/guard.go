package files

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

// A file may make the program hold baseAllowance, and more for each byte that it takes up itself, up to maxAllowance.
// So a recording of many ranks has room for their series, and a small file that unpacks to endless ones has not.
const (
	baseAllowance = 80 << 20
	maxAllowance  = 8 << 30

	// Gzipped, a name that is used once takes some 25 bytes of a recording, and its series some 1,500 of memory.
	// Other formats hold one process, whose names fit the base.
	perByteOfRecording = 64
)

// guard ends the reading of a file that makes the program hold too much. Each reader bounds its own memory, but the
// outputs keep something for every name, process, rank, device, graph and stream, and have no caps when they read
// files. The heap is the one place where all of that shows.
type guard struct {
	sink    gpulog.Sink
	running map[*gpulog.Process]bool
	refused *gpulog.Process // that of the first batch that was not passed on

	stored     int64 // bytes read from the file, before any unpacking
	perByte    int64 // of those, the allowance for each
	heap       [1]metrics.Sample
	heapBefore int64
	err        error
}

func newGuard(sink gpulog.Sink) *guard {
	g := &guard{sink: sink, running: map[*gpulog.Process]bool{}, perByte: 1}
	g.heap[0].Name = "/memory/classes/heap/objects:bytes"
	g.heapBefore = g.heapBytes()
	return g
}

// heapBytes includes garbage.
func (g *guard) heapBytes() int64 {
	metrics.Read(g.heap[:])
	return int64(g.heap[0].Value.Uint64())
}

// Consume implements gpulog.Sink. Past the allowance it passes nothing on.
func (g *guard) Consume(b *gpulog.Batch) {
	g.check()
	if g.err != nil {
		g.refused = cmp.Or(g.refused, b.Process)
		return
	}

	g.sink.Consume(b)
	if b.Exit == gpulog.Running {
		g.running[b.Process] = true
	} else {
		delete(g.running, b.Process)
	}
}

func (g *guard) allowance() int64 {
	allowance := min(baseAllowance+g.perByte*g.stored, maxAllowance)
	if given := debug.SetMemoryLimit(-1); given != math.MaxInt64 { // this only asks
		return max(allowance, given/2)
	}
	return allowance
}

// check sets err if the allowance is used up.
func (g *guard) check() {
	if g.err != nil {
		return
	}
	grown := g.heapBytes() - g.heapBefore
	if grown <= baseAllowance {
		return
	}

	// The margin keeps the collections apart that it takes to tell garbage from what is held.
	allowance := g.allowance()
	if grown <= allowance+allowance/3 {
		return
	}
	runtime.GC()
	if g.heapBytes()-g.heapBefore > allowance {
		const mib = 1 << 20
		g.err = fmt.Errorf("%w: to allow 16 GiB, say, set GOMEMLIMIT=32GiB",
			limit.Exceeded("the memory for its names, processes and series", int(allowance/mib*mib)))
	}
}

// finish takes the error of the file's reader. If the guard stopped that, it ends the processes in its place.
func (g *guard) finish(err error) error {
	if g.err == nil {
		return err
	}

	if g.refused != nil {
		delete(g.running, g.refused)
		g.sink.Consume(gpulog.CutBatch(g.refused))
	}
	for process := range g.running {
		g.sink.Consume(&gpulog.Batch{Process: process, Status: gpulog.Status{Exit: gpulog.Detached}})
	}
	return g.err
}

// watch returns a reader that fails once the allowance is used up.
func (g *guard) watch(in io.Reader) io.Reader { return guardedReader{in: in, guard: g} }

type guardedReader struct {
	in    io.Reader
	guard *guard
}

func (r guardedReader) Read(p []byte) (int, error) {
	r.guard.check()
	if r.guard.err != nil {
		return 0, r.guard.err
	}
	return r.in.Read(p)
}
