package launch

import (
	"slices"
	"syscall"
	"time"
)

// How long a sender has to get from one process of a job to the next.
const (
	holdTime        = 100 * time.Millisecond
	holdTimeEnded   = 400 * time.Millisecond // a script may be starting its next `kill`
	holdTimeRunning = time.Second            // it is at work, or waits for a processor
)

func holdTimeFor(sender int) time.Duration {
	switch {
	case sender == 0:
		return holdTime
	case hasEnded(sender):
		return holdTimeEnded
	case isRunning(sender):
		return holdTimeRunning
	default:
		return holdTime
	}
}

// firstRealTime is the lowest signal that Linux queues. Two of a lower one merge if they come close together.
const firstRealTime = 32

// heldSignal is a signal that only one of this process and the witness has got so far.
type heldSignal struct {
	number    syscall.Signal
	sender    int
	witnessed bool // it was the witness that got it
	since     time.Time
	due       time.Time
}

// heldSignals pairs the signals of this process with those of the witness. A signal that both got went to the whole
// job, so the command has it too. The oldest is first.
type heldSignals []heldSignal

// add holds a signal, unless it completes a pair.
func (h *heldSignals) add(s heldSignal, now time.Time) {
	if s.witnessed {
		h.remove(func(other heldSignal) bool { return cancels(s.number, other.number) })
	}

	isPartner := func(other heldSignal) bool { return other.number == s.number && other.witnessed != s.witnessed }
	isTwin := func(other heldSignal) bool { return isPartner(other) && other.sender == s.sender }
	partner := slices.IndexFunc(*h, isPartner)
	switch {
	case partner < 0:
		s.since = now
		s.due = now.Add(holdTime)
		*h = append(*h, s)
	case s.number < firstRealTime && slices.ContainsFunc(*h, isTwin):
		h.remove(isTwin) // one process may have got as two what the other got as one
	default:
		*h = slices.Delete(*h, partner, partner+1)
	}
}

func (h *heldSignals) remove(unwanted func(heldSignal) bool) { *h = slices.DeleteFunc(*h, unwanted) }

// cancels reports whether the kernel discards a pending signal when a later one comes.
func cancels(later, pending syscall.Signal) bool {
	if later == syscall.SIGCONT {
		return isJobControlStop(pending)
	}
	return isJobControlStop(later) && pending == syscall.SIGCONT
}

func isJobControlStop(s syscall.Signal) bool {
	return s == syscall.SIGTSTP || s == syscall.SIGTTIN || s == syscall.SIGTTOU
}

// untilDue returns how long the oldest signal still has to wait, in whole milliseconds.
func (h heldSignals) untilDue(now time.Time) time.Duration {
	if len(h) == 0 {
		return forever
	}
	return max(0, h[0].due.Sub(now).Round(time.Millisecond))
}

// release removes the oldest signal if its time is over, and returns it.
func (h *heldSignals) release(now time.Time, limit func(sender int) time.Duration) (heldSignal, bool) {
	if h.untilDue(now) != 0 {
		return heldSignal{}, false
	}

	oldest := (*h)[0]
	if now.Sub(oldest.since).Round(holdTime) < limit(oldest.sender) {
		for i := range *h { // all of them, since signals that were sent on together could merge
			(*h)[i].due = (*h)[i].due.Add(holdTime)
		}
		return heldSignal{}, false
	}
	*h = (*h)[1:]
	return oldest, true
}
