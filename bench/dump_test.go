package bench

import (
	"bytes"
	"io"
	"math"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// BenchmarkDump takes a kernel's record from a recording to each of dump's formats.
func BenchmarkDump(b *testing.B) {
	const count = 100000
	recording := recordingOfLaunches(b, count)

	formats := map[string]func(io.Writer) dump.Sink{"text": dump.Text, "json": dump.JSON, "perfetto": dump.Perfetto}
	for name, newSink := range formats {
		b.Run(name, func(b *testing.B) {
			timeItems(b, count, func() {
				testkit.Check(b, gpulog.Read(bytes.NewReader(recording), newSink(io.Discard)))
			})
		})
	}
}

// BenchmarkLines formats log lines of two values, as dump does.
func BenchmarkLines(b *testing.B) {
	const count = 1000
	site := &gpulog.Site{
		ID:     1,
		File:   "k.cu",
		Format: "residual=%g at %d",
		Fields: []gpulog.Field{{Type: gpulog.Float32, Count: 1}, {Type: gpulog.Int32, Count: 1, Offset: 4}},
	}
	oneThread := gpulog.Origin{Mask: 1, Words: 1, Segment: 1}

	batch := &gpulog.Batch{Process: newProcess()}
	for i := range uint64(count) {
		residual := uint64(math.Float32bits(float32(i) / 7))
		batch.Logs = append(batch.Logs, gpulog.Log{Site: site, Origin: oneThread, Data: []uint64{i<<32 | residual}})
	}
	timeItems(b, count, func() { dump.Text(io.Discard).Consume(batch) })
}
