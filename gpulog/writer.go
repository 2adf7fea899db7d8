package gpulog

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/facts"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

const (
	defaultRingBytes = 4 << 20

	// A dictionary is half as large as its ring, within these bounds.
	leastDictionaryBytes = 64 << 10
	mostDictionaryBytes  = 2 << 20

	// One part in errorReserve of the ring is for logs of level Error alone, as in libgpulog.
	errorReserve = 16
	// The exporter is woken when more than one part in wakeShare of the ring is in use.
	wakeShare = 4
)

// Writer produces a log file from Go. Once made, it never blocks: what does not fit is dropped and counted.
// Its methods may be called from any goroutine.
type Writer struct {
	path string

	mu      sync.Mutex // guards the rest
	encoder encoder
	process *Process
	file    *os.File // nil once it is closed; header and segment must not be touched then
	memory  []byte
	header  *wire.Header
	segment wire.Segment
	wokenAt uint64 // the ring's head when the exporter was last woken
}

// WriterOptions configure a [Writer]. The zero value is right for most programs.
type WriterOptions struct {
	Dir       string // default: [DefaultDir]
	RingBytes int    // a power of two from 4 KiB to 256 MiB; default 4 MiB
	Facts     Facts  // added to those of this process, such as "GPULOG_WORKLOAD"
}

// NewWriter creates a log file, and its folder if need be. If the folder is at GPULOG_BUDGET and no exporter drains it,
// the oldest logs of ended processes are removed to make room.
func NewWriter(o WriterOptions) (*Writer, error) {
	ringBytes := uint64(cmp.Or(o.RingBytes, defaultRingBytes))
	if !wire.ValidSize(ringBytes, wire.MaxRingBytes) {
		return nil, fmt.Errorf("a ring of %d bytes: use a power of two from 4 KiB to 256 MiB", o.RingBytes)
	}
	dir := cmp.Or(o.Dir, DefaultDir())
	if err := shm.MakeDir(dir); err != nil {
		return nil, err
	}

	w := &Writer{path: filepath.Join(dir, rand.Text()+Extension), process: NewProcess(facts.Own())}
	w.encoder = newEncoder(w.store)
	maps.Copy(w.process.Facts, o.Facts)

	if err := w.create(dir, ringBytes); err != nil {
		_ = os.Remove(w.path + shm.TempSuffix)
		_ = w.Close()
		return nil, fmt.Errorf("creating a log in %s: %w", dir, err)
	}
	return w, nil
}

// create locks and fills in the file before it gives it the name that exporters look for.
func (w *Writer) create(dir string, ringBytes uint64) error {
	dictionaryBytes := min(max(ringBytes/2, leastDictionaryBytes), mostDictionaryBytes)
	fileBytes := int64(wire.Page + wire.SegmentBytes(dictionaryBytes, ringBytes))
	if err := shm.Admit(dir, fileBytes); err != nil {
		return err
	}

	var err error
	w.file, err = shm.Open(w.path+shm.TempSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	shm.Share(w.file, dir)
	if err := errors.Join(shm.Lock(w.file, shm.OwnerByte), shm.Allocate(w.file, fileBytes)); err != nil {
		return err
	}
	w.memory, err = shm.Map(w.file, fileBytes)
	if err != nil {
		return err
	}

	w.header = frames.At[wire.Header](w.memory)
	w.header.Preamble = wire.NewPreamble()
	w.segment = wire.NewSegment(w.memory[wire.Page:], dictionaryBytes, ringBytes)
	w.header.Segments.Store(1)
	w.encoder.dictionary(w.process)
	return os.Rename(w.path+shm.TempSuffix, w.path)
}

// Name returns the id that records use for name. Past the dictionary's cap it is that of [Other].
func (w *Writer) Name(name string) uint32 {
	w.mu.Lock()
	defer w.mu.Unlock()

	id, known := w.process.ids[name]
	if known || w.file == nil || !w.hasRoomForName(name) {
		return id
	}
	id = w.process.Intern(name)
	w.encoder.dictionary(w.process)
	return id
}

func (w *Writer) hasRoomForName(name string) bool {
	const overhead = 2 * frames.Alignment // covers the frame's head, the id, the NUL and the padding
	words := uint64(len(name))/frames.WordBytes + overhead
	return w.segment.DictHead.Load()+words <= w.segment.Dict.Size()
}

// Device describes the device that records call index.
func (w *Writer) Device(index uint8, facts Facts) {
	w.mu.Lock()
	defer w.mu.Unlock()

	w.process.Devices[index] = facts
	w.encoder.dictionary(w.process)
}

// Write appends the records of b, and ignores its Process and Status. The sites of its logs need ids that differ.
// Logs of every level are written until [Control] sets a threshold.
func (w *Writer) Write(b *Batch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return
	}

	if level, ok := requestedLevel(w.header); ok {
		w.encoder.threshold = level
	}
	for i := range b.Logs {
		if site := b.Logs[i].Site; w.process.Sites[site.ID] == nil {
			w.process.Sites[site.ID] = site
			w.encoder.dictionary(w.process)
		}
	}
	w.encoder.records(b)
}

// WriteRegion appends one region, at less cost than Write.
func (w *Writer) WriteRegion(r *Region) {
	w.mu.Lock()
	e := &w.encoder
	e.begin()
	e.frame = frames.AppendArray(e.frame, frames.One(r))
	w.store(e.frame, regionFrame, 1, ordinary)
	w.mu.Unlock()
}

// store is the encoder's emitFunc.
func (w *Writer) store(frame []uint64, number frames.Kind, records int, urgent urgency) {
	if w.file == nil {
		return
	}
	if number.IsEntry() {
		w.storeEntry(frame, number)
		return
	}
	if len(frame) > frames.MaxWords {
		w.segment.Dropped[TooLarge].Add(uint64(records))
		return
	}

	ring := w.segment.Ring
	limit := ring.Size()
	if !urgent {
		limit -= ring.Size() / errorReserve
	}
	head := w.segment.Head.Load()
	used := head - w.segment.Tail.Load() // any number, if the tail is corrupt
	span := frames.Span(uint64(len(frame)))
	if used > limit || used+span > limit {
		w.segment.Dropped[RingFull].Add(uint64(records))
		return
	}

	frames.Seal(frame, head, number, 0)
	ring.Put(head, frame)
	w.segment.Head.Store(head + span) // pairs with the load in logFile.drain

	if share := ring.Size() / wakeShare; used > share && head-w.wokenAt > share {
		w.wokenAt = head
		w.wakeExporter()
	}
}

// storeEntry leaves out an entry that does not fit. The reader counts the logs that then lack their site.
func (w *Writer) storeEntry(frame []uint64, number frames.Kind) {
	size := w.segment.Dict.Size()
	head := w.segment.DictHead.Load()
	span := frames.Span(uint64(len(frame)))
	if len(frame) > frames.MaxWords || head > size || head+span > size {
		return
	}

	frames.Seal(frame, 0, number, 0)
	w.segment.Dict.Put(head, frame)
	w.segment.DictHead.Store(head + span) // pairs with the load in pass.readDictionary
}

// wakeExporter touches the file, since the exporter watches the folder.
func (w *Writer) wakeExporter() {
	now := time.Now()
	_ = os.Chtimes(w.path, now, now)
}

// Close marks the log as ended cleanly. The exporter removes it once it has read it.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return nil
	}

	if w.header != nil {
		w.header.Closed.Store(1)
	}
	shm.Unmap(w.memory)
	err := w.file.Close()
	w.file = nil
	return err
}
