package pipeline

import (
	"context"
	"log/slog"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Traced says what went into the recording of a tap.
type Traced struct {
	Work        uint64 // kernels, copies and launches of graphs
	Dropped     uint64 // records that their producers dropped
	Overwritten uint64 // bytes that producers wrote over before they were copied
}

// Consume implements gpulog.Sink.
func (t *Traced) Consume(b *gpulog.Batch) {
	for i := range b.Work {
		t.Work += uint64(b.Work[i].Count)
	}
	for _, loss := range b.Losses {
		if loss.Reason == gpulog.Damaged && loss.Bytes > 0 {
			t.Overwritten += loss.Bytes
		} else {
			t.Dropped += loss.Records
		}
	}
}

// Trace records what a tap gives until ctx ends. The files must be open, and have a recording. It then waits for a slow
// destination, unless stop is closed. It sends nothing over OTLP, since the exporter has the same records.
func Trace(ctx context.Context, tap *gpulog.Tap, files *Files, stop <-chan struct{}, log *slog.Logger) (Traced, error) {
	var traced Traced
	r := files.start(log).recording
	tap.Run(ctx, gpulog.Sinks{analyse(exporter.Options{}, r.busyReader()), r, &traced})
	r.await(stop)

	closing, cancel := context.WithTimeout(context.Background(), FlushTime)
	defer cancel()
	return traced, r.close(closing)
}
