package timeline

import (
	"maps"
	"slices"
)

// mostSums is how many sums of idle time with a stack all devices may have together.
const mostSums = 1 << 17

// sweep takes a timeline's spans in the order of their starts.
type sweep struct {
	*Timeline
	all    []*feed
	feedOf [1 << 8]*feed // by device
}

func newSweep(t *Timeline) *sweep {
	s := &sweep{Timeline: t}
	for _, device := range slices.Sorted(maps.Keys(t.feeds)) {
		f := t.feeds[device]
		f.mostSums = mostSums / len(t.feeds)
		s.all = append(s.all, f)
		s.feedOf[device] = f
	}
	return s
}

func (s *sweep) take(next span) {
	for _, f := range s.all {
		f.advance(next.start)
	}
	if next.kind == work {
		s.feedOf[next.place].startWork(next, s.StackOf(next.id))
		return
	}

	t := s.threads.find(next.place, next.start)
	switch next.kind {
	case function:
		s.threads.enter(t, next)
	case backward:
		s.threads.beginBackward(t, next)
	default:
		s.takeCall(t, next)
	}
}

func (s *sweep) takeCall(t *thread, call span) {
	stack := s.threads.stackOfCall(t, call.start)
	if call.kind != wait {
		if stack != 0 && call.id != 0 {
			remember(s.Timeline, s.stacks, call.id, uint16(stack))
		}
		t.feed = s.feedOfLaunch(call.id)
		t.feed.launch(call, t, stack)
	}

	// A thread that does not launch holds nothing up by waiting.
	if call.kind != launch && t.feed != nil && t.feed.isFedBy(t) {
		t.feed.wait(call, stack)
	}
}

func (s *sweep) feedOfLaunch(correlation uint32) *feed {
	if device, isFurther := s.devices[correlation]; isFurther {
		return s.feedOf[device]
	}
	return s.feedOf[s.firstDevice]
}
