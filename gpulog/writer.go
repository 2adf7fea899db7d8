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

	"golang.org/x/sys/unix"
)

// Writer produces a log file from Go. It never blocks: what does not fit is dropped and counted.
// Its methods may be called from any goroutine.
type Writer struct {
	mu sync.Mutex
	encoder
	segment
	process *Process
	header  *fileHeader
	file    *os.File
	memory  []byte
	path    string
	touched uint64 // the head when the exporter was last woken
}

// WriterOptions configure a [Writer]. The zero value is right for most programs.
type WriterOptions struct {
	Dir       string // default: [DefaultDir]
	RingBytes int    // a power of two from 4 KiB to 256 MiB; default 4 MiB
	Facts     Facts  // added to those of this process, such as "GPULOG_WORKLOAD"
}

// NewWriter creates a log file, and its folder if need be.
func NewWriter(o WriterOptions) (*Writer, error) {
	dir, ringBytes := cmp.Or(o.Dir, DefaultDir()), uint64(cmp.Or(o.RingBytes, 4<<20))
	if !validSize(ringBytes, maxRingBytes) {
		return nil, fmt.Errorf("a ring of %d bytes: use a power of two from 4 KiB to 256 MiB", o.RingBytes)
	}
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	facts := OwnFacts()
	maps.Copy(facts, o.Facts)
	w := &Writer{process: NewProcess(facts), path: filepath.Join(dir, rand.Text()+Extension)}
	w.emit = w.store
	if err := w.create(dir, min(2<<20, max(ringBytes/2, 64<<10)), ringBytes); err != nil {
		_ = os.Remove(w.path + tempSuffix)
		_ = w.Close()
		return nil, fmt.Errorf("creating a log in %s: %w", dir, err)
	}
	return w, nil
}

// create locks and fills in the file before it gives it the name that exporters look for.
func (w *Writer) create(dir string, dictBytes, ringBytes uint64) (err error) {
	size := int64(2*page + dictBytes + ringBytes)
	if err := checkBudget(dir, size); err != nil {
		return err
	}
	if w.file, _, err = openPlain(w.path+tempSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL); err != nil {
		return err
	}
	share(w.file, dir)
	if err := errors.Join(lock(w.file, producerByte), allocate(w.file, size)); err != nil {
		return err
	}
	if w.memory, err = unix.Mmap(int(w.file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return err
	}
	w.header = at[fileHeader](w.memory)
	w.header.preamble = preamble{Magic: [8]byte([]byte(Magic)), Version: Version}
	c := at[control](w.memory[page:])
	c.DictBytes, c.RingBytes = dictBytes, ringBytes
	if w.segment, _, err = carve(w.memory[page:]); err != nil {
		return err
	}
	w.header.Segments.Store(1)
	w.dictionary(w.process)
	return os.Rename(w.path+tempSuffix, w.path)
}

// Name returns the id that records use for name. Past the dictionary's cap it is that of [Other].
func (w *Writer) Name(name string) uint32 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if id, ok := w.process.ids[name]; ok || w.file == nil || w.DictHead.Load()+uint64(len(name))/8+2*frameAlign > w.dict.size() {
		return id
	}
	id := w.process.Intern(name)
	w.dictionary(w.process)
	return id
}

// Device describes the device that records call index.
func (w *Writer) Device(index uint8, facts Facts) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.process.Devices[index] = facts
	w.dictionary(w.process)
}

// Write appends the records of b, and ignores its Process and Status.
// The sites of its logs need ids that differ.
func (w *Writer) Write(b *Batch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range b.Logs {
		if s := b.Logs[i].Site; w.process.Sites[s.ID] == nil {
			w.process.Sites[s.ID] = s
			w.dictionary(w.process)
		}
	}
	w.records(b)
}

// WriteRegion appends one region, at less cost than Write.
func (w *Writer) WriteRegion(r *Region) {
	w.mu.Lock()
	emitRecords(&w.encoder, regionFrame, one(r))
	w.mu.Unlock()
}

func (w *Writer) store(kind frameKind, frame []uint64, records int) {
	if w.file == nil {
		return
	}
	target, cursor, tail, reason := w.ring, &w.Head, w.Tail.Load(), RingFull
	sealed := cursor.Load()
	if kind <= siteFrame {
		target, cursor, tail, reason, sealed = w.dict, &w.DictHead, 0, DictionaryFull, 0
	}
	head, span := cursor.Load(), align(uint64(len(frame)))
	switch {
	case len(frame) > maxFrameWords:
		w.Dropped[TooLarge].Add(uint64(records))
	case head-tail > target.size() || head-tail+span > target.size():
		w.Dropped[reason].Add(uint64(records))
	default:
		seal(frame, sealed, kind, 0)
		target.put(head, frame)
		cursor.Store(head + span) // pairs with the load in logFile.drain
		if quarter := w.ring.size() / 4; kind > siteFrame && head-tail > quarter && head-w.touched > quarter {
			w.touched = head
			_ = os.Chtimes(w.path, time.Now(), time.Now()) // wakes the exporter
		}
	}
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
	_ = unix.Munmap(w.memory)
	file := w.file
	w.file = nil
	return file.Close()
}
