package timeline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// longestStretch tells a trace in which some events have no true time.
const longestStretch = int64(365 * 24 * time.Hour)

type cause struct {
	reason gpulog.IdleReason
	stack  uint32
}

// sums are nanoseconds of idle time.
type sums map[cause]int64

// take empties the sums, and returns their total.
func (s sums) take() (nanoseconds int64) {
	if len(s) == 0 {
		return 0
	}
	for _, part := range s {
		nanoseconds += part
	}
	clear(s)
	return nanoseconds
}

// ledger is what is known of one device's time, and becomes its records.
type ledger struct {
	device      uint8
	start, end  int64 // from the first launch or work to the last
	isWatched   bool  // there has been a launch or work
	hasLaunches bool

	settled  sums
	calls    map[cause]uint32 // that synchronised
	mostSums int              // past which time has no stack
	shed     int
}

func newLedger(device uint8) ledger {
	return ledger{device: device, settled: sums{}, calls: map[cause]uint32{}}
}

func (l *ledger) cover(start, end int64) {
	if !l.isWatched {
		l.isWatched = true
		l.start = start
	}
	l.end = max(l.end, end)
}

func (l *ledger) add(to sums, reason gpulog.IdleReason, stack uint32, nanoseconds int64) {
	if nanoseconds > 0 {
		to[l.within(to, cause{reason: reason, stack: stack})] += nanoseconds
	}
}

// within returns a cause without its stack if that would be one sum too many.
func (l *ledger) within(s sums, c cause) cause {
	if len(s) < l.mostSums {
		return c
	}
	if _, known := s[c]; !known {
		c.stack = 0
		l.shed++
	}
	return c
}

// settle empties some sums into those that are settled.
func (l *ledger) settle(s sums) {
	if len(s) == 0 {
		return
	}
	for c, nanoseconds := range s {
		l.add(l.settled, c.reason, c.stack, nanoseconds)
	}
	clear(s)
}

func (l *ledger) countCall(stack uint32) {
	c := l.within(l.settled, cause{reason: gpulog.Synchronising, stack: stack})
	l.settled[c] += 0 // it gets a record even if it cost no time
	l.calls[c]++
}

// write adds one stretch for the whole trace, and its idle records.
func (l *ledger) write(b *gpulog.Batch) {
	if !l.hasLaunches || l.end-l.start > longestStretch {
		return
	}
	for _, c := range slices.SortedFunc(maps.Keys(l.settled), compareCauses) {
		b.Idle = append(b.Idle, gpulog.Idle{
			Time: l.end, Nanoseconds: l.settled[c], Stack: c.stack, Calls: l.calls[c], Device: l.device, Reason: c.reason,
		})
	}
	b.Elapsed = append(b.Elapsed,
		gpulog.Elapsed{End: l.end, LastLaunch: l.end, Nanoseconds: l.end - l.start, Device: l.device})
}

func compareCauses(a, b cause) int {
	return cmp.Or(cmp.Compare(a.reason, b.reason), cmp.Compare(a.stack, b.stack))
}

func compareFeeds(a, b *feed) int {
	return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.device, b.device))
}
