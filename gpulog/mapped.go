package gpulog

import (
	"errors"
	"fmt"
	"os"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
)

// The largest log file that a reader takes on.
const (
	maxLogGiB   = 4
	maxLogBytes = maxLogGiB << 30
)

// mappedLog is a log file in a folder, whose producer may be running. Its memory is touched only under shm.Guard,
// because anyone who can write to the file can also cut it.
type mappedLog struct {
	logFile
	file   *os.File
	memory []byte
}

func openMapped(dir *shm.Dir, name string) (*mappedLog, error) {
	file, err := dir.OpenPlain(name, os.O_RDWR)
	if err != nil {
		return nil, err
	}

	m := &mappedLog{logFile: newLogFile(wallClock), file: file}
	if err := shm.Guard(m.remap); err != nil && len(m.segments) == 0 {
		m.close()
		return nil, err
	}
	return m, nil
}

// remap maps the file at its present size.
func (m *mappedLog) remap() error {
	info, err := m.file.Stat()
	switch {
	case err != nil:
		return err
	case info.Size() < wire.Page:
		return ErrFormat
	case info.Size() > maxLogBytes:
		return fmt.Errorf("it is larger than %d GiB", maxLogGiB)
	case shm.Sparse(m.file.Name(), info):
		return errors.New("it is sparse, and reading it would fill memory")
	}

	if info.Size() != int64(len(m.memory)) {
		memory, err := shm.MapPopulated(m.file, info.Size())
		if err != nil {
			return err
		}
		shm.Unmap(m.memory)
		m.memory = memory
	}
	return m.view(m.memory)
}

func (m *mappedLog) producerLives() bool { return shm.Locked(m.file, shm.OwnerByte) }

// poll drains the file once, and for the last time if its producer has gone or the reader is leaving.
// After an error the file cannot be read again.
func (m *mappedLog) poll(a *arena, sink Sink, leaving bool) (fill float64, exit Exit, err error) {
	return m.pollWith(m.markAndDrain, a, sink, leaving)
}

// passFunc makes one pass over a log, as [logFile.drainUpTo] does.
type passFunc func(hostHead uint64, a *arena, sink Sink, exit Exit) (fill float64)

// markAndDrain lets the producer know that an exporter has come.
func (m *mappedLog) markAndDrain(hostHead uint64, a *arena, sink Sink, exit Exit) (fill float64) {
	m.header.Read.Store(1)
	return m.drainUpTo(hostHead, a, sink, exit)
}

// pollWith is poll with any kind of pass.
func (m *mappedLog) pollWith(read passFunc, a *arena, sink Sink, leaving bool) (fill float64, exit Exit, err error) {
	// Death is established before the pass, so that nothing can be written after the last one.
	dead := !m.producerLives()

	err = shm.Guard(func() error {
		// The names that the host's records use are in segments that were added before them.
		hostHead := m.hostHead()
		var segmentErr error
		if int(m.header.Segments.Load()) > len(m.segments) {
			segmentErr = m.remap()
		}
		if len(m.segments) == 0 {
			return segmentErr
		}

		switch {
		case dead:
			exit = m.exit()
		case leaving:
			exit = Detached
		}
		if dead && segmentErr != nil { // that segment will never be readable
			a.lose(Loss{Records: 1, Reason: Damaged})
		}
		fill = read(hostHead, a, sink, exit)
		return nil
	})

	if err != nil {
		a.lose(Loss{Records: 1, Reason: Damaged})
		m.deliver(a, Status{Time: m.now(), Exit: Unclean}, sink)
	}
	return fill, exit, err
}

func (m *mappedLog) close() {
	shm.Unmap(m.memory)
	_ = m.file.Close()
}
