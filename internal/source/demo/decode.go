package demo

import (
	"bytes"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Decode returns the batches of a gzipped recording.
func Decode(recording []byte) ([]*gpulog.Batch, error) {
	in, err := gzip.NewReader(bytes.NewReader(recording))
	if err != nil {
		return nil, err
	}
	var batches []*gpulog.Batch
	err = gpulog.Read(in, gpulog.SinkFunc(func(b *gpulog.Batch) { batches = append(batches, clone(b)) }))
	return batches, err
}

func clone(b *gpulog.Batch) *gpulog.Batch {
	copied := &gpulog.Batch{Process: b.Process, Status: b.Status}
	copied.Append(b)
	return copied
}
