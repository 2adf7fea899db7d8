package launch

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// event is something that the relay must know of.
type event struct {
	Kind   eventKind
	Value  int32
	Sender int32 // of a signal; 0 for the kernel, a terminal, or a process outside the container
}

type eventKind int32

const (
	caught    eventKind = iota // this process got the signal Value
	witnessed                  // the witness got the signal Value
	answered                   // the witness has posted all that it got before request number Value
	leftGroup                  // the witness has left this process's group
	forked                     // the command's process exists, so signals can reach it
	changed                    // the command has the wait status Value
)

// queue is the writing end of a pipe of events. A pipe keeps one order among signal handlers, goroutines and other
// processes. It does not block, for the handlers' sake.
type queue int

// post waits for room.
func (q queue) post(e event) {
	for {
		_, err := unix.Write(int(q), frames.Bytes(frames.One(&e)))
		if !errors.Is(err, unix.EAGAIN) {
			return
		}
		await(int(q), unix.POLLOUT, forever)
	}
}

// eventPipe has both ends of a queue.
type eventPipe struct {
	queue
	reader   *os.File
	writer   *os.File
	readerFD int
}

func newEventPipe() (*eventPipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &eventPipe{queue: queue(writer.Fd()), reader: reader, writer: writer, readerFD: int(reader.Fd())}
	return p, errors.Join(unix.SetNonblock(p.readerFD, true), unix.SetNonblock(int(p.queue), true))
}

// take waits for an event, at most for the timeout. It returns all that there are, with every signal that has been
// sent to this process so far.
func (p *eventPipe) take(timeout time.Duration) []event {
	await(p.readerFD, unix.POLLIN, timeout)

	const most = 4096 // so that a flood of signals cannot keep the caller here
	var events []event
	for len(events) < most {
		handlePending()
		var e event
		if _, err := unix.Read(p.readerFD, frames.Bytes(frames.One(&e))); err != nil {
			break
		}
		events = append(events, e)
	}
	return events
}

const forever = -time.Millisecond

// await reports whether a descriptor got ready within the timeout. A signal may end the wait early.
func await(fd int, readiness int16, timeout time.Duration) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: readiness}}, int(timeout.Milliseconds()))
	return ready > 0
}
