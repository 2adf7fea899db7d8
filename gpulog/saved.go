package gpulog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

const (
	// maxCopiedBytes bounds the memory for a log that has to be copied. The unused parts of its rings do not count.
	maxCopiedBytes = 128 << 20
	// copyStep is a huge page, since storing one byte may allocate that much.
	copyStep = 2 << 20
)

var errLogCut = errors.New("the log file is cut")

// savedLog is a copy of a log file. Its rings cannot be read from start to end, so all of it must be in memory.
type savedLog struct {
	logFile
	mappings [][]byte
	size     int64 // of the segments so far, by their control pages
	copied   int
}

// readSavedLog reads a log whose first bytes, start, have been taken from r.
func readSavedLog(start []byte, r io.Reader, sink Sink) error {
	noClock := func() int64 { return 0 } // the time of reading says nothing about a saved log
	log := &savedLog{logFile: newLogFile(noClock)}
	defer log.unmap()

	return shm.Guard(func() error {
		if memory := log.mapLargeFile(r); memory != nil {
			return log.deliverAll(log.viewAll(memory), sink)
		}
		return log.deliverAll(log.copyFrom(io.MultiReader(bytes.NewReader(start), r)), sink)
	})
}

func (l *savedLog) mapMemory(descriptor, length, flags int) ([]byte, error) {
	memory, err := unix.Mmap(descriptor, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|flags)
	if err == nil {
		l.mappings = append(l.mappings, memory)
	}
	return memory, err
}

func (l *savedLog) unmap() {
	for _, memory := range l.mappings {
		shm.Unmap(memory)
	}
}

// mapLargeFile returns r's content if r is a file that may be too large to copy, and otherwise nil.
// The system can take those pages back whenever it is short of memory.
func (l *savedLog) mapLargeFile(r io.Reader) []byte {
	file, isFile := r.(*os.File)
	if !isFile {
		return nil
	}
	info, err := file.Stat()
	if err != nil || info.Size() <= maxCopiedBytes || info.Size() > maxLogBytes || shm.Sparse(file.Name(), info) {
		return nil
	}
	memory, _ := l.mapMemory(int(file.Fd()), int(info.Size()), 0) // if it cannot be mapped, it is copied
	return memory
}

// viewAll is copyFrom for a file that is mapped.
func (l *savedLog) viewAll(memory []byte) error {
	if err := l.view(memory); err != nil {
		return err
	}
	rest := memory[wire.Page:]
	for range l.segments {
		_, rest, _ = wire.CutSegment(rest) // view has checked them
	}
	return checkEnd(bytes.NewReader(rest))
}

// copyFrom reads the segments that the header announces. After an error, those that it has begun can still be read.
func (l *savedLog) copyFrom(r io.Reader) error {
	page := make([]byte, wire.Page)
	if _, err := io.ReadFull(r, page); err != nil {
		return cutOr(err)
	}
	l.header = frames.At[wire.Header](page)

	for range max(1, min(l.header.Segments.Load(), wire.MaxSegments)) {
		if err := l.copySegment(r); err != nil {
			return cutOr(err)
		}
	}

	return checkEnd(r)
}

// checkEnd takes what follows the segments. It has to read, since a gzip stream is checked only at its end.
func checkEnd(rest io.Reader) error {
	next, err := io.ReadAll(io.LimitReader(rest, int64(len(Magic))))
	if string(next) == Magic {
		return wire.ErrJoined
	}
	return cutOr(err)
}

func cutOr(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errLogCut
	}
	return err
}

func (l *savedLog) copySegment(r io.Reader) error {
	page := make([]byte, wire.Page)
	if _, err := io.ReadFull(r, page); err != nil {
		return err
	}
	control := frames.At[wire.Control](page)
	if !wire.ValidSize(control.DictBytes, wire.MaxDictBytes) || !wire.ValidSize(control.RingBytes, wire.MaxRingBytes) {
		return errors.New("a segment's size is corrupt")
	}

	length := wire.SegmentBytes(control.DictBytes, control.RingBytes)
	l.size += int64(length)
	if l.size > maxLogBytes {
		return fmt.Errorf("the log file is over the limit of %d GiB", maxLogGiB)
	}
	memory, err := l.mapMemory(-1, int(length), unix.MAP_ANON)
	if err != nil {
		return err
	}

	copy(memory, page)
	l.segments = append(l.segments, wire.NewSegment(memory, control.DictBytes, control.RingBytes))
	return l.fill(memory[wire.Page:], r)
}

// fill reads into zeroed memory. It does not store steps that are all zeros, so those take up no memory.
func (l *savedLog) fill(memory []byte, r io.Reader) error {
	buffer := make([]byte, min(len(memory), copyStep))
	for step := range slices.Chunk(memory, copyStep) {
		n, err := io.ReadFull(r, buffer[:len(step)])
		if isUsed := bytes.Count(buffer[:n], []byte{0}) < n; isUsed {
			l.copied += copy(step, buffer[:n])
		}
		if err != nil {
			return err
		}
		if l.copied > maxCopiedBytes {
			return fmt.Errorf("%w: save it as a plain file",
				limit.Exceeded("what a gzipped or piped log file holds", maxCopiedBytes))
		}
	}
	return nil
}

// deliverAll drains the segments that there are. fault says why there are no more, and counts as a loss.
func (l *savedLog) deliverAll(fault error, sink Sink) error {
	a := newArena()
	if fault != nil {
		a.lose(Loss{Records: 1, Reason: Damaged})
	}
	if len(l.segments) == 0 {
		l.deliver(a, Status{Exit: Detached}, sink)
		return fault
	}

	var damagedBytes uint64
	countDamage := SinkFunc(func(b *Batch) {
		for _, loss := range b.Losses {
			if loss.Reason == Damaged {
				damagedBytes += loss.Bytes
			}
		}
	})
	l.drain(a, Sinks{sink, countDamage}, l.exit())

	fault = cmp.Or(fault, l.checkDictionary())
	if fault == nil && damagedBytes > 0 {
		return fmt.Errorf("%d bytes of frames are damaged or unfinished", damagedBytes)
	}
	return fault
}
