package gpulog

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// listEvery is how often the folder is listed even though no event told of a new file.
	listEvery = 2 * time.Second
	// shortestTouchGap is the least time from one drain to another that a producer asks for.
	shortestTouchGap = time.Millisecond
	// watchBuffer is how many events can wait while a drain is under way.
	watchBuffer = 256
)

// Run drains every interval: sooner when a ring fills fast, and half as often, up to 200 ms, once all have been empty
// for a second. When ctx ends it drains once more, and each process that still runs gets a last batch, marked Detached.
func (f *Folder) Run(ctx context.Context, interval time.Duration, sink Sink) {
	watch := watchFolder(f.dir)
	defer watch.close()
	timer := time.NewTimer(0)
	defer timer.Stop()

	pace := newPacer(interval)
	for {
		select {
		case <-ctx.Done():
			f.list()
			f.poll(sink, true)
			return
		case event := <-watch.events:
			watch.takeEvents(event)
			time.Sleep(shortestTouchGap - time.Since(pace.began))
		case <-watch.overflows:
		case <-timer.C:
		}

		if watch.mayHaveNewFiles() || time.Since(f.listedAt) > listEvery {
			f.list()
		}
		pace.begin()
		fill := f.poll(sink, false)
		timer.Reset(pace.untilNext(fill))
	}
}

// folderWatch tells when a producer touches its file, as it does when the file is new and when its host ring is
// filling. If the system gives no watch, its channels are nil and only the interval is left.
type folderWatch struct {
	watcher   *fsnotify.Watcher
	events    <-chan fsnotify.Event
	overflows <-chan error
	changed   bool // a file may have come since the folder was last listed
}

func watchFolder(dir string) *folderWatch {
	watcher, err := fsnotify.NewBufferedWatcher(watchBuffer)
	if err != nil {
		return &folderWatch{}
	}
	if err := watcher.Add(dir); err != nil {
		_ = watcher.Close()
		return &folderWatch{}
	}
	return &folderWatch{watcher: watcher, events: watcher.Events, overflows: watcher.Errors, changed: true}
}

// takeEvents notes an event and all that wait behind it, so that one drain serves them all.
func (w *folderWatch) takeEvents(event fsnotify.Event) {
	for {
		if event.Op != fsnotify.Chmod { // which is how a touch arrives
			w.changed = true
		}
		if len(w.events) == 0 {
			return
		}
		event = <-w.events
	}
}

// mayHaveNewFiles reports whether the folder may have changed since the last call.
func (w *folderWatch) mayHaveNewFiles() bool {
	changed := w.changed
	w.changed = false
	return changed || w.watcher == nil
}

func (w *folderWatch) close() {
	if w.watcher != nil {
		_ = w.watcher.Close()
	}
}

const (
	shortestWait = 200 * time.Microsecond

	// Waking up is all that an idle exporter spends. After idleAfter it waits twice the interval, up to longestIdleWait.
	idleAfter       = time.Second
	longestIdleWait = 200 * time.Millisecond

	// targetFill is the share of the busiest ring that should be in use when a drain comes.
	targetFill = 1.0 / 8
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
