package gpulog

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// mapped is a live log file.
type mapped struct {
	logFile
	file   *os.File
	memory []byte
}

var errShrank = errors.New("the file was cut while in use")

func openMapped(path string) (*mapped, error) {
	file, _, err := openPlain(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	m := &mapped{logFile: logFile{decoder: newDecoder(), now: wallClock}, file: file}
	if err := guard(m.remap); err != nil && len(m.segments) == 0 {
		m.close()
		return nil, err
	}
	return m, nil
}

// guard turns a fault on mapped memory into an error.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			if _, fault := r.(interface{ Addr() uintptr }); !fault {
				panic(r)
			}
			err = errShrank
		}
	}()
	return f()
}

// remap maps the file at its present size.
func (m *mapped) remap() error {
	info, err := m.file.Stat()
	switch {
	case err != nil:
		return err
	case info.Size() < page:
		return ErrFormat
	case info.Size() > maxLogBytes:
		return fmt.Errorf("it is larger than %d GiB", maxLogBytes>>30)
	case info.Size() > 2*512*stat(info).Blocks && InMemory(m.file.Name()):
		return errors.New("it is sparse, and reading it would fill memory")
	case info.Size() != int64(len(m.memory)):
		memory, err := unix.Mmap(int(m.file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|populate)
		if err != nil {
			return err
		}
		_ = unix.Munmap(m.memory)
		m.memory = memory
	}
	return m.view(m.memory)
}

// poll drains the file once. Death is established first, so that nothing can follow the last pass.
func (m *mapped) poll(a *arena, sink Sink, leaving bool) (fill float64, exit Exit, err error) {
	dead := !locked(m.file, producerByte)
	err = guard(func() error {
		var fault error
		if int(m.header.Segments.Load()) > len(m.segments) {
			if fault = m.remap(); len(m.segments) == 0 {
				return fault
			}
		}
		if m.header.Read.Store(1); dead {
			exit = m.exit()
			if fault != nil {
				a.lose(Loss{Records: 1, Reason: Damaged})
			}
		} else if leaving {
			exit = Detached
		}
		fill = m.drain(a, sink, exit)
		return nil
	})
	if err != nil {
		a.lose(Loss{Records: 1, Reason: Damaged})
		m.deliver(a, Status{Time: m.now(), Exit: Unclean}, sink)
	}
	return fill, exit, err
}

func (m *mapped) close() {
	_ = unix.Munmap(m.memory)
	_ = m.file.Close()
}
