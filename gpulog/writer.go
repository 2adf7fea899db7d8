package gpulog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/facts"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

const (
	defaultRingBytes = 4 << 20
	// Where the folder is short of room, a ring of the default size is halved up to so many times, until it takes one
	// part in ringShare of that room.
	mostRingHalvings = 4
	ringShare        = 3

	// One part in errorReserve of the ring is for logs of level Error alone, as in libgpulog.
	errorReserve = 16
	// The exporter is woken when more than one part in wakeShare of the ring is in use.
	wakeShare = 4
)

// Writer produces a log file from Go. Once made, it never waits for the exporter: what does not fit is dropped and
// counted. Its methods may be called from any goroutine.
type Writer struct {
	mu         sync.Mutex // guards the rest
	encoder    encoder
	process    *Process    // its facts and devices
	file       *writerFile // nil once it is closed; segment and dictionary must not be touched then
	segment    wire.Segment
	dictionary dictionary
	wokenAt    uint64 // the ring's head when the exporter was last woken
}

// WriterOptions configure a [Writer]. The zero value is right for most programs.
type WriterOptions struct {
	Dir       string // default: [DefaultDir]
	RingBytes int    // a power of two from 4 KiB to 256 MiB; default 4 MiB, or less if the folder is short of room
	Facts     Facts  // added to those of this process, such as "GPULOG_WORKLOAD"
}

// say writes a line to standard error. It bypasses the program's logger, which may itself write to a [Writer].
func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "gpulog: "+format+"\n", args...) }

var warnOfEndedRun sync.Once

// NewWriter creates a log file, and its folder if need be. If the folder is at GPULOG_BUDGET and no exporter drains it,
// the oldest logs of ended processes are removed to make room. A program that has outlived its `gpu-exporter run` gets
// a warning, and a writer that is closed.
func NewWriter(o WriterOptions) (*Writer, error) {
	ringBytes := uint64(cmp.Or(o.RingBytes, defaultRingBytes))
	if !wire.ValidSize(ringBytes, wire.MaxRingBytes) {
		return nil, fmt.Errorf("a ring of %d bytes: use a power of two from 4 KiB to 256 MiB", o.RingBytes)
	}
	halvings := 0
	if o.RingBytes == 0 {
		halvings = mostRingHalvings
	}

	dir, err := shm.ProducerDir(cmp.Or(o.Dir, DefaultDir()))
	if errors.Is(err, shm.ErrRunEnded) {
		warnOfEndedRun.Do(func() { say("%v, so nothing is recorded", err) })
		return &Writer{}, nil
	}
	if err != nil {
		return nil, err
	}

	w := &Writer{file: &writerFile{dir: dir}, process: NewProcess(facts.Own())}
	w.encoder = newEncoder(w.store)
	maps.Copy(w.process.Facts, o.Facts)
	if err := w.create(ringBytes, halvings); err != nil {
		w.file.abandon()
		return nil, fmt.Errorf("creating a log in %s: %w", dir.Name(), err)
	}
	return w, nil
}

// create locks and fills in the file before it gives it the name that exporters look for.
func (w *Writer) create(ringBytes uint64, halvings int) error {
	if err := w.file.create(); err != nil {
		return err
	}
	var err error
	w.segment, err = w.file.addSegment(firstDictionaryBytes, ringBytes, shm.Request{Halvings: halvings, Share: ringShare})
	if err != nil {
		return err
	}

	w.dictionary = newDictionary(w.file, w.segment)
	w.encoder.dictionary(w.process)
	return w.file.publish()
}

// Name returns the id that records use for the name of a kernel. Past the cap on those it is that of [Other].
func (w *Writer) Name(name string) uint32 { return w.name(kernelNames, name) }

// RegionName is Name for a region. Regions have room of their own, so that any number of names leaves kernels theirs.
func (w *Writer) RegionName(name string) uint32 { return w.name(regionNames, name) }

func (w *Writer) name(use dictionaryUse, name string) uint32 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return 0
	}
	return w.dictionary.name(use, name, &w.encoder)
}

// Device describes the device that records call index.
func (w *Writer) Device(index uint8, facts Facts) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return
	}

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

	if level, ok := requestedLevel(w.file.header); ok {
		w.encoder.threshold = level
	}
	for i := range b.Logs {
		w.dictionary.addSite(b.Logs[i].Site)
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
		w.dictionary.add(descriptions, frame, number)
		return
	}
	if number == frames.Log && !w.dictionary.sites[frames.Body(frame)[0]] {
		w.segment.Dropped[DictionaryFull].Add(uint64(records))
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
		w.file.wakeExporter()
	}
}

// Close marks the log as ended cleanly. The exporter removes it once it has read it.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return nil
	}

	err := w.file.end()
	w.file = nil
	return err
}
