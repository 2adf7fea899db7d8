package timeline

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// These are the library's, so that a trace and a live run give the same reasons.
const (
	// shortestPause is how long after its last call the host is elsewhere.
	shortestPause = int64(200 * time.Microsecond)
	// With at most fewLaunches between two synchronisations, as in a loop of .item(), the second has all the idle time.
	fewLaunches = 4
)

// feed follows how the host feeds one device, and gives each moment in which that is idle a reason and a stack.
//
// Whether the device had run out of work shows only afterwards. It had if the host launches next. If work starts first,
// that was queued all along, and the gap is one between launches, whatever the host did in it.
type feed struct {
	ledger
	threads *threads

	now       int64 // idle time has been taken up to here
	busyUntil int64

	launcher       *thread // nil before the first launch
	launcherBefore *thread // such as the caller of a backward pass
	lastCall       int64   // when the host's last launch or wait returned, or will
	lastLaunch     uint32  // its correlation id
	lastWork       uint32  // likewise
	hasWaited      bool    // since the last launch
	waitStack      uint32

	ifDrained  sums  // the idle time since the last launch or start of work, if the device had run out of work
	unplaced   int64 // time lost in launching, which the next launch's stack gets
	unlaunched int64 // the same, before work whose launch is still to come

	inCycle       bool // few launches have followed a wait that left the device with no work
	cycleLaunches int
	cycleIdle     sums // lost in launching them
}

func newFeed(device uint8, ts *threads) *feed {
	return &feed{ledger: newLedger(device), threads: ts, ifDrained: sums{}, cycleIdle: sums{}}
}

// advance takes the idle time up to the start of the next event.
func (f *feed) advance(to int64) {
	from := max(f.now, f.busyUntil)
	f.now = to
	if !f.isWatched || from >= to {
		return
	}

	pause := to
	if f.launcher != nil {
		pause = min(max(from, f.lastCall+shortestPause), to)
	}
	if f.hasWaited {
		f.add(f.ifDrained, gpulog.Synchronising, f.waitStack, pause-from)
	} else {
		f.unplaced += pause - from
	}

	for pause < to {
		stack, until := f.threads.placeOf(f.launcher, pause)
		until = min(until, to)
		f.add(f.ifDrained, gpulog.Elsewhere, stack, until-pause)
		pause = until
	}
}

func (f *feed) launch(call span, by *thread, stack uint32) {
	f.cover(call.start, call.start)
	f.settle(f.ifDrained)
	f.unplaced += f.unlaunched
	f.unlaunched = 0
	f.placeLaunching(stack, f.inCycle)

	if f.hasWaited {
		f.inCycle = f.busyUntil <= call.start
		f.cycleLaunches = 0
	}
	f.cycleLaunches++
	if f.inCycle && f.cycleLaunches > fewLaunches {
		f.inCycle = false
		f.settle(f.cycleIdle)
	}

	f.hasLaunches = true
	if by != f.launcher {
		f.launcherBefore = f.launcher
		f.launcher = by
	}
	f.lastCall = max(f.lastCall, call.end)
	f.lastLaunch = max(f.lastLaunch, call.id)
	f.hasWaited = false
}

func (f *feed) isFedBy(t *thread) bool { return t == f.launcher || t == f.launcherBefore }

func (f *feed) wait(call span, stack uint32) {
	// A wait straight after another, as after a copy that waits, or inside it, only finishes what that began.
	carriesOn := f.hasWaited && f.waitStack == stack
	if !carriesOn {
		f.countCall(stack)
	}

	f.add(f.settled, gpulog.Synchronising, stack, f.cycleIdle.take())
	f.add(f.ifDrained, gpulog.Synchronising, stack, f.unplaced)
	f.unplaced = 0
	f.inCycle = false

	f.lastCall = max(f.lastCall, call.end)
	f.hasWaited = true
	f.waitStack = stack
}

func (f *feed) startWork(w span, stack uint32) {
	f.cover(w.start, w.end)
	f.busyUntil = max(f.busyUntil, w.end)

	// The device's clock may be a little ahead of the host's. The launch then comes next, and says what the gap was.
	isBeforeItsLaunch := f.launcher != nil && w.id > f.lastLaunch
	if isBeforeItsLaunch {
		f.settle(f.ifDrained)
		f.unlaunched += f.unplaced
		f.unplaced = 0
		return
	}

	f.unplaced += f.ifDrained.take()
	isNextNode := w.id == f.lastWork // of a graph
	f.placeLaunching(stack, f.inCycle && !isNextNode)
	f.lastWork = w.id
}

func (f *feed) placeLaunching(stack uint32, inCycle bool) {
	to := f.settled
	if inCycle {
		to = f.cycleIdle
	}
	f.add(to, gpulog.Launching, stack, f.unplaced)
	f.unplaced = 0
}

// finish leaves out the time after the last launch and the last work, in which the program may only have been ending.
func (f *feed) finish(b *gpulog.Batch) {
	f.settle(f.cycleIdle)
	f.add(f.settled, gpulog.Launching, 0, f.unlaunched)
	f.write(b)
}
