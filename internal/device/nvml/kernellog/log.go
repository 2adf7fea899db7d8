//go:build linux

// Package kernellog finds what NVIDIA's drivers say of errors in the kernel's log.
package kernellog

import (
	"bytes"
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// maxMessage is more than the longest: /dev/kmsg refuses a read that cannot take a whole message.
const maxMessage = 16 << 10

// Log is /dev/kmsg, or a file that grows in the same way. No call of it waits for a message.
type Log struct {
	fd      int // an os.File would wait
	host    pods.Host
	buffer  []byte
	partial []byte // the start of a line whose end has not been written
}

// Open opens a log at its oldest message. The processes that it names are looked up on host.
func Open(path string, host pods.Host) (*Log, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &Log{fd: fd, host: host, buffer: make([]byte, maxMessage)}, nil
}

// Close closes the log.
func (l *Log) Close() { _ = unix.Close(l.fd) }

// Past reads all that has been logged, and dates it by its stamps. A line without one may be from before a reboot,
// and is left out.
func (l *Log) Past() []device.XIDReport {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime)
	booted := time.Now().Add(-time.Duration(uptime.Nano()))

	var reports []device.XIDReport
	l.readLines(func(line []byte) {
		report, found := parse(line)
		if !found {
			return
		}
		if sinceBoot, stamped := stampOf(line); stamped {
			report.Time = booted.Add(sinceBoot)
			reports = append(reports, report)
		}
	})
	return reports
}

// Next reads what has been logged since the last call, and says whether the kernel overwrote any of it.
func (l *Log) Next() (reports []device.XIDReport, overwritten bool) {
	overwritten = l.readLines(func(line []byte) {
		if report, found := parse(line); found {
			report.Time = time.Now()
			l.lookUp(&report.Process)
			reports = append(reports, report)
		}
	})
	return reports, overwritten
}

// lookUp adds a pid's owner only if it has the same name here: it is the host's, and in a container may be that of
// another process.
func (l *Log) lookUp(process *device.User) {
	if process.Name != "" && l.host.Name(process.PID) == process.Name {
		process.Owner = l.host.Owner(process.PID)
	}
}

func (l *Log) readLines(use func(line []byte)) (overwritten bool) {
	for {
		n, err := unix.Read(l.fd, l.buffer)
		if errors.Is(err, unix.EPIPE) { // the next read goes on with the oldest message that is left
			overwritten = true
			continue
		}
		if n <= 0 {
			return overwritten
		}

		text := append(l.partial, l.buffer[:n]...)
		whole := bytes.LastIndexByte(text, '\n') + 1
		for line := range bytes.Lines(text[:whole]) {
			use(line)
		}
		rest := text[whole:]
		l.partial = append(text[:0], rest[:min(len(rest), maxMessage)]...)
	}
}
