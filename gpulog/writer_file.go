package gpulog

import (
	"crypto/rand"
	"errors"
	"os"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// writerFile is the log file of a [Writer].
type writerFile struct {
	dir  *shm.Dir
	name string
	file *os.File

	bytes    int64
	mappings [][]byte     // each of the whole file, as long as it was then
	header   *wire.Header // nil until there is a segment
	removed  bool         // and that has been reported
}

// create makes an empty file, which exporters pass over until it is published.
func (f *writerFile) create() error {
	f.name = rand.Text() + Extension
	var err error
	f.file, err = f.dir.CreateShared(f.name+shm.TempSuffix, os.O_RDWR|os.O_EXCL)
	if err != nil {
		return err
	}
	return shm.Lock(f.file, shm.OwnerByte)
}

func (f *writerFile) publish() error { return f.dir.Publish(f.name) }

// addSegment grows the file within the folder's budget. It fills in the sizes of the request.
func (f *writerFile) addSegment(dictionaryBytes, ringBytes uint64, r shm.Request) (wire.Segment, error) {
	start := max(f.bytes, wire.Page) // the first segment comes after the header
	r.Fixed = start - f.bytes + int64(wire.SegmentBytes(dictionaryBytes, 0))
	r.Flexible = int64(ringBytes)

	var end int64
	err := f.dir.Admit(r, func(halvings int) error {
		ringBytes >>= halvings
		end = f.bytes + r.Bytes(halvings)
		return shm.Allocate(f.file, f.bytes, end-f.bytes)
	})
	if err != nil {
		return wire.Segment{}, err
	}
	memory, err := shm.Map(f.file, end)
	if err != nil {
		return wire.Segment{}, err
	}
	f.mappings = append(f.mappings, memory)
	f.bytes = end

	if f.header == nil {
		f.header = frames.At[wire.Header](memory)
		f.header.Preamble = wire.NewPreamble()
	}
	segment := wire.NewSegment(memory[start:], dictionaryBytes, ringBytes)
	f.header.Segments.Add(1)
	return segment, nil
}

// wakeExporter touches the file, since the exporter watches the folder.
func (f *writerFile) wakeExporter() {
	now := time.Now()
	if err := f.dir.Chtimes(f.name, now, now); err != nil {
		f.reportIfRemoved()
	}
}

func (f *writerFile) reportIfRemoved() {
	if f.removed || !shm.Unreachable(f.file) {
		return
	}
	f.removed = true
	say("this program's log in %s was removed and no exporter has it open, so what it writes is lost", f.dir.Name())
	_ = shm.MarkRemoved(f.dir.Name(), f.name) // where that fails, no exporter can come
}

// end marks the log as ended cleanly, and closes it.
func (f *writerFile) end() error {
	f.reportIfRemoved()
	f.header.Closed.Store(1)
	return f.close()
}

// abandon removes a file that was not published.
func (f *writerFile) abandon() {
	_ = f.dir.Remove(f.name + shm.TempSuffix)
	_ = f.close()
}

func (f *writerFile) close() error {
	for _, memory := range f.mappings {
		shm.Unmap(memory)
	}
	return errors.Join(f.file.Close(), f.dir.Close())
}
