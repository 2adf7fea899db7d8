package gpulog

import (
	"context"
	"time"
)

const (
	// listEvery is how often the folder is listed even though no event told of a new file.
	listEvery = 2 * time.Second
	// shortestTouchGap is the least time from one drain to another that a producer asks for.
	shortestTouchGap = time.Millisecond
)

// Run drains every interval: sooner when a ring fills fast, and half as often, up to 200 ms, once all have been empty
// for a second. When ctx ends it drains once more, and each process that still runs gets a last batch, marked Detached.
func (f *Folder) Run(ctx context.Context, interval time.Duration, sink Sink) {
	f.watch.start(f.dir.Name())
	defer f.watch.stop()
	timer := time.NewTimer(0)
	defer timer.Stop()

	pace := newPacer(interval)
	for {
		select {
		case <-ctx.Done():
			f.lastDrain(sink)
			return
		case event := <-f.watch.events:
			f.noteEvent(event)
			f.takeEvents()
			time.Sleep(shortestTouchGap - time.Since(pace.began))
		case <-f.watch.overflows:
			f.watch.start(f.dir.Name()) // the old one would expect for ever the removals that it missed
		case <-timer.C:
		}

		f.findNewFiles()
		pace.begin()
		fill := f.poll(sink, false)
		wait := pace.untilNext(fill)
		if !f.held() {
			wait = min(wait, retakeAfter)
		}
		timer.Reset(wait)
	}
}

// findNewFiles lists the folder if that is due, after making sure that it is still the right one.
func (f *Folder) findNewFiles() {
	if !f.held() && time.Since(f.triedAt) >= retakeAfter {
		f.watch.stop()
		f.retake()
		if f.held() {
			f.watch.start(f.dir.Name())
		}
	}
	if f.watch.mayHaveChanged() || time.Since(f.listedAt) > listEvery {
		f.checkHold()
		f.list()
	}
}

func (f *Folder) lastDrain(sink Sink) {
	f.checkHold()
	if !f.held() {
		time.Sleep(retakeAfter - time.Since(f.triedAt)) // the watch may not have told yet of the logs that went with it
		f.retake()
	}
	f.takeEvents()
	f.list()
	f.poll(sink, true)
}

const (
	shortestWait = 200 * time.Microsecond

	// Waking up is all that an idle exporter spends. After idleAfter it waits twice the interval, up to longestIdleWait.
	idleAfter       = time.Second
	longestIdleWait = 200 * time.Millisecond

	// targetFill is the share of the busiest ring that should be in use when a drain comes.
	targetFill = 1.0 / 5
	// A ring that is fuller than nearlyFull may have been full for a while, so its rate is unknown.
	nearlyFull = 0.75
	// slowDown is the most by which one wait may exceed the last, because a burst is often followed by another.
	slowDown = 1.5
)

// pacer decides how long to wait from the start of one drain to the start of the next.
type pacer struct {
	interval time.Duration
	wait     time.Duration // the last that was decided
	began    time.Time     // the last drain
	elapsed  time.Duration // from the drain before that one
	busyAt   time.Time     // the last drain that found something
}

func newPacer(interval time.Duration) *pacer {
	now := time.Now()
	return &pacer{interval: interval, wait: interval, began: now, busyAt: now}
}

// begin notes that a drain starts now.
func (p *pacer) begin() {
	now := time.Now()
	p.elapsed = now.Sub(p.began)
	p.began = now
}

// untilNext returns the time left until the next drain, given the largest share of a ring that this one found in use.
func (p *pacer) untilNext(fill float64) time.Duration {
	if fill > 0 {
		p.busyAt = p.began
	}
	longest := p.interval
	if p.began.Sub(p.busyAt) > idleAfter {
		longest = max(p.interval, min(2*p.interval, longestIdleWait))
	}

	p.wait = nextWait(p.wait, p.elapsed, longest, fill)
	return p.wait - time.Since(p.began)
}

// nextWait follows the last wait, given that a ring got to fill in the elapsed time.
func nextWait(last, elapsed, longest time.Duration, fill float64) time.Duration {
	if fill > nearlyFull {
		return shortestWait
	}
	next := float64(last) * slowDown
	if fill > 0 {
		next = min(next, float64(elapsed)*targetFill/fill)
	}
	return min(max(time.Duration(next), shortestWait), longest)
}
