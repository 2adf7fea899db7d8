package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// The exit codes that a shell gives.
const (
	cannotExecute = 126
	notFound      = 127
	killedBy      = 128 // plus the signal
)

// Outcome is how a command ended.
type Outcome struct {
	Code   int // as a shell gives it
	signal syscall.Signal
}

// Exit ends this process in the same way.
func (o Outcome) Exit() {
	if o.signal != 0 {
		dieOf(o.signal)
	}
	os.Exit(o.Code)
}

// Supervisor runs a command so that neither it nor whoever started this process can tell the difference.
// One goroutine must make it and use it.
type Supervisor struct {
	command    *Command
	relay      relay
	witnessErr error
	askedToEnd chan struct{}
}

// Supervise keeps signals from ending this process. Those that come before [Supervisor.Start] wait for the command.
// If this process is killed, the command is killed too, and the folder removed. If it crashes, the command runs on.
func Supervise(c *Command, folder Folder) (*Supervisor, error) {
	events, err := newEventPipe()
	if err != nil {
		return nil, err
	}
	catchSignals(events.queue, caught)

	s := &Supervisor{command: c, relay: relay{events: events}, askedToEnd: make(chan struct{})}
	s.relay.witness, s.witnessErr = startWitness(events, c.Args, folder.temporary())
	return s, nil
}

// Start starts the command. If it cannot, it warns, and returns the outcome.
func (s *Supervisor) Start() (failure Outcome, ok bool) {
	r := &s.relay
	if !r.hearWitness() && !r.askedToEnd { // its first answer says that it is ready
		why := cmp.Or(s.witnessErr, errors.New("the witness of signals does not answer"))
		s.command.Warn(fmt.Sprintf("a signal to the whole job may reach %s twice: %v", s.command.program(), why))
	}

	env := (&exec.Cmd{Env: append(os.Environ(), s.command.env...)}).Environ() // of two settings, the later
	pid, err := spawn(s.command.Args, env, r.events.queue, r.witness)
	if err != nil {
		s.command.Warn(fmt.Sprintf("cannot run %q: %v", s.command.Args[0], err))
		if errors.Is(err, syscall.ENOENT) {
			return Outcome{Code: notFound}, false
		}
		return Outcome{Code: cannotExecute}, false
	}

	r.command, _ = os.FindProcess(pid)
	closeInherited()
	leaveStreams()
	go reap(pid, r.events.queue)
	return Outcome{}, true
}

// reap posts the command's stops and its end. It waits for any child, since a container's first process adopts orphans.
func reap(command int, events queue) {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		if pid != command {
			continue
		}
		events.post(event{Kind: changed, Value: int32(status)})
		if status.Exited() || status.Signaled() {
			return
		}
	}
}

// Wait relays signals until the command has ended.
func (s *Supervisor) Wait() Outcome {
	claimSIGCONT() // only now, since the threads that libraries start inherit their caller's mask
	status := s.relay.run()
	s.relay.witness.tell(request{Kind: finished})

	outcome := Outcome{Code: status.ExitStatus()}
	if status.Signaled() {
		outcome = Outcome{Code: killedBy + int(status.Signal()), signal: status.Signal()}
	}
	signal.Ignore(syscall.SIGTTOU) // nothing would stop this process for it any more
	go s.limitEnding(outcome)
	return outcome
}

// endingTime is longer than the outputs' own limits.
const endingTime = 20 * time.Second

// limitEnding ends this process a while after it was asked to, even if it is writing to a pipe that nobody reads.
func (s *Supervisor) limitEnding(outcome Outcome) {
	asked := s.relay.askedToEnd
	for !asked {
		asked = slices.ContainsFunc(s.relay.events.take(forever), asksToEnd)
	}
	close(s.askedToEnd)
	time.Sleep(endingTime)
	outcome.Exit()
}

// AskedToEnd returns a channel that is closed once the command has ended and a signal has asked the job to, in either
// order.
func (s *Supervisor) AskedToEnd() <-chan struct{} { return s.askedToEnd }

func asksToEnd(e event) bool {
	ending := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}
	return e.Kind == caught && slices.Contains(ending, syscall.Signal(e.Value))
}

// Close leaves no process behind. The folder is then the caller's to remove.
func (s *Supervisor) Close() { s.relay.witness.dismiss() }
