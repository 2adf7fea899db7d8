package launch

import (
	"cmp"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// answerTime is how long a witness may take to answer before the relay goes on without the answer.
const answerTime = 5 * time.Second

// relay makes this process stand for the command: it passes on the signals that the command has not got by itself,
// and stops when the command stops.
//
// The command stays in this process's group, so terminals, pipelines and signals to the group reach it as they would
// without `run`. Nothing in a signal says who else was sent it: that is what the witness is for.
type relay struct {
	events  *eventPipe
	witness *witness // may be nil
	command *os.Process

	held         heldSignals
	forked       bool
	early        []syscall.Signal // that came before there was a command
	askedToEnd   bool
	witnessLeft  bool
	lastAsked    int32
	lastAnswered int32
	stoppedBy    syscall.Signal // set from when the command stops until this process has too
	ended        bool
	status       syscall.WaitStatus
}

// run returns when the command has ended.
func (r *relay) run() syscall.WaitStatus {
	for !r.ended {
		r.receive(r.held.untilDue(time.Now()))
		r.passOnDue()
		if r.stoppedBy != 0 && len(r.held) == 0 { // a SIGCONT may be among the held
			r.followStop()
		}
	}
	r.passOnLast()
	return r.status
}

func (r *relay) receive(timeout time.Duration) {
	events := r.events.take(timeout)
	// The witness's signals go after this process's, so that each finds all of its partners.
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(turn(a), turn(b)) })
	for _, e := range events {
		r.handle(e)
	}
}

func turn(e event) int {
	if e.Kind == witnessed || e.Kind == leftGroup {
		return 1
	}
	return 0
}

func (r *relay) handle(e event) {
	r.askedToEnd = r.askedToEnd || asksToEnd(e)
	switch e.Kind {
	case caught, witnessed:
		r.handleSignal(heldSignal{number: syscall.Signal(e.Value), sender: int(e.Sender), witnessed: e.Kind == witnessed})
	case answered:
		r.lastAnswered = e.Value
	case leftGroup:
		r.witnessLeft = true
	case forked:
		r.forked = true
		for _, number := range r.early {
			_ = r.command.Signal(number)
		}
	case changed:
		r.handleStatus(syscall.WaitStatus(e.Value))
	}
}

func (r *relay) handleSignal(s heldSignal) {
	switch {
	case s.sender == os.Getpid(), r.witness.is(s.sender): // one woke the other
		return
	case !r.forked:
		if !s.witnessed {
			r.early = append(r.early, s.number)
		}
		return
	case s.witnessed && !r.witnessLeft && tookOwnGroup(r.command.Pid, os.Getpid()): // the command missed it
		return
	}
	r.held.add(s, time.Now())

	// A command may answer a signal to its group with the same one, as `trap 'kill 0' TERM` does, and the witness may
	// get the two as one. The second must not be taken for a signal to the parent.
	if s.witnessed {
		r.held.remove(func(other heldSignal) bool { return other.number == s.number && r.isForParent(other) })
	}
}

func (r *relay) handleStatus(status syscall.WaitStatus) {
	if status.Exited() || status.Signaled() {
		r.ended = true
		r.status = status
		return
	}
	r.stoppedBy = unix.WaitStatus(status).StopSignal()
}

// passOnDue sends on the signals that the witness has not got in time.
func (r *relay) passOnDue() {
	now := time.Now()
	if r.held.untilDue(now) != 0 {
		return
	}
	heard := r.hearWitness()

	for !r.ended {
		s, due := r.held.release(now, holdTimeFor)
		if !due {
			return
		}
		if !s.witnessed {
			r.passOn(s, heard)
		}
	}
}

// hearWitness receives all that the witness has got so far, however slow the machine is. It reports whether it could.
func (r *relay) hearWitness() bool {
	r.lastAsked++
	r.witness.tell(request{Kind: question, Value: r.lastAsked})
	deadline := time.Now().Add(answerTime)
	for r.lastAnswered != r.lastAsked {
		if time.Now().After(deadline) || !r.witness.wake() {
			r.receive(0)
			return false
		}
		r.receive(holdTime)
	}
	return true
}

func (r *relay) passOn(s heldSignal, heardWitness bool) {
	pid := r.command.Pid
	isForGroup := s.sender == 0 || s.number == syscall.SIGCONT // a terminal's, or a shell's fg
	switch {
	case r.isForParent(s) && heardWitness:
		signalParent(s.number)
	case isForGroup && tookOwnGroup(pid, os.Getpid()):
		_ = syscall.Kill(-pid, s.number)
	default:
		_ = r.command.Signal(s.number)
	}
}

// passOnLast sends on what the command sent to its parent just before it ended.
func (r *relay) passOnLast() {
	postAllSignals()
	r.receive(0)
	if !slices.ContainsFunc(r.held, r.isForParent) || !r.hearWitness() {
		return
	}
	for _, s := range r.held {
		if r.isForParent(s) {
			signalParent(s.number)
		}
	}
}

// isForParent reports a signal from the command to this process. It may yet turn out that the witness got it too.
func (r *relay) isForParent(s heldSignal) bool { return s.sender == r.command.Pid && !s.witnessed }

func signalParent(number syscall.Signal) {
	if parent := os.Getppid(); parent != 0 { // a container's first process has none
		_ = syscall.Kill(parent, number)
	}
}

// followStop stops this process as the command has stopped, so that a shell sees it.
func (r *relay) followStop() {
	stop := r.stoppedBy
	r.stoppedBy = 0
	if r.ended || isAwake(r.command.Pid) {
		return
	}

	wantsTerminal := stop == syscall.SIGTTIN || stop == syscall.SIGTTOU
	if wantsTerminal && tookOwnGroup(r.command.Pid, os.Getpid()) && handOverTerminal(r.command.Pid) {
		_ = syscall.Kill(-r.command.Pid, syscall.SIGCONT)
		return
	}

	r.witness.tell(request{Kind: stopping})
	stopBy(stop)
	r.witness.tell(request{Kind: continued})
}

// handOverTerminal puts another group in the foreground, if this process's group is there.
func handOverTerminal(group int) bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()

	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	if err != nil || int32(foreground) != int32(syscall.Getpgrp()) { // the call fills in only 32 bits
		return false
	}
	return unix.IoctlSetPointerInt(int(tty.Fd()), unix.TIOCSPGRP, group) == nil
}
