package chrometrace

import (
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace/spill"
)

// backlog holds batches until their trace has been read to its end. Compressed, they take about a fiftieth of its room.
type backlog struct {
	batches []packedBatch
	store   spill.Buffer

	plain, packed []byte // scratch space for one batch
}

// packedBatch has a batch's numbers of records, and their compressed bytes.
type packedBatch struct {
	work, regions, losses int
	bytes                 *io.SectionReader
}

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
	stored, err := l.store.Add(l.packed)
	if err != nil {
		return err
	}

	added := packedBatch{work: len(b.Work), regions: len(b.Regions), losses: len(b.Losses), bytes: stored}
	l.batches = append(l.batches, added)
	return nil
}

// drain hands each batch's records to use, in order, and empties the backlog.
func (l *backlog) drain(use func(*gpulog.Batch)) error {
	defer func() { *l = backlog{} }()
	defer l.store.Close()

	var b gpulog.Batch
	for _, batch := range l.batches {
		if err := l.read(batch, &b); err != nil {
			return fmt.Errorf("reading the events back from their temporary file: %w", err)
		}
		use(&b)
	}
	return nil
}

// read fills b with a batch's records.
func (l *backlog) read(batch packedBatch, b *gpulog.Batch) error {
	l.packed = resize(l.packed, int(batch.bytes.Size()))
	if _, err := io.ReadFull(batch.bytes, l.packed); err != nil {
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
