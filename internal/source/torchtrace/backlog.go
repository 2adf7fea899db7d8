package torchtrace

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

// Compressed, the records take about a fiftieth of the room of their trace.
const (
	backlogMemoryBytes = 4 << 20
	backlogFileBytes   = 256 << 20
)

// backlog holds batches until their trace has been read to its end: the first in memory, and the rest in a file.
type backlog struct {
	batches   []packedBatch
	memory    []byte
	file      *os.File // nil until it is needed
	fileBytes int64

	plain, packed []byte // scratch space for one batch
}

// packedBatch has a batch's numbers of records, and their compressed size.
type packedBatch struct{ work, regions, losses, bytes int }

// recordBytes views the records of a batch, which hold no pointers, as bytes.
func recordBytes(b *gpulog.Batch) [][]byte {
	return [][]byte{frames.Bytes(b.Work), frames.Bytes(b.Regions), frames.Bytes(b.Losses)}
}

// add copies a batch's records. After an error it has only the earlier batches, and takes no more.
func (l *backlog) add(b *gpulog.Batch) error {
	l.plain = l.plain[:0]
	for _, records := range recordBytes(b) {
		l.plain = append(l.plain, records...)
	}
	l.packed = s2.Encode(l.packed, l.plain)
	if err := l.write(l.packed); err != nil {
		return err
	}

	added := packedBatch{work: len(b.Work), regions: len(b.Regions), losses: len(b.Losses), bytes: len(l.packed)}
	l.batches = append(l.batches, added)
	return nil
}

func (l *backlog) write(packed []byte) error {
	if l.file == nil && len(l.memory)+len(packed) <= backlogMemoryBytes {
		l.memory = append(l.memory, packed...)
		return nil
	}
	if l.fileBytes+int64(len(packed)) > backlogFileBytes {
		return limit.Exceeded("their temporary file", backlogFileBytes)
	}

	if l.file == nil {
		file, err := os.CreateTemp("", "gpu-exporter-")
		if err != nil {
			return fmt.Errorf("%w: set TMPDIR", err)
		}
		_ = os.Remove(file.Name()) // so that it goes however the program ends
		l.file = file
	}
	n, err := l.file.Write(packed)
	l.fileBytes += int64(n)
	return err
}

// drain hands each batch's records to use, in order, and empties the backlog.
func (l *backlog) drain(use func(*gpulog.Batch)) error {
	defer func() { *l = backlog{} }()

	var in io.Reader = bytes.NewReader(l.memory)
	if l.file != nil {
		defer func() { _ = l.file.Close() }()
		in = io.MultiReader(in, io.NewSectionReader(l.file, 0, l.fileBytes))
	}

	var b gpulog.Batch
	for _, batch := range l.batches {
		if err := l.read(in, batch, &b); err != nil {
			return fmt.Errorf("reading the events back from their temporary file: %w", err)
		}
		use(&b)
	}
	return nil
}

// read fills b with the batch that comes next.
func (l *backlog) read(in io.Reader, batch packedBatch, b *gpulog.Batch) error {
	l.packed = resize(l.packed, batch.bytes)
	if _, err := io.ReadFull(in, l.packed); err != nil {
		return err
	}
	plain, err := s2.Decode(l.plain, l.packed)
	if err != nil {
		return err
	}

	b.Work = resize(b.Work, batch.work)
	b.Regions = resize(b.Regions, batch.regions)
	b.Losses = resize(b.Losses, batch.losses)
	for _, records := range recordBytes(b) {
		plain = plain[copy(records, plain):]
	}
	return nil
}

func resize[T any](records []T, length int) []T { return slices.Grow(records[:0], length)[:length] }
