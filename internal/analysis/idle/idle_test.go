package idle

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	ms      = int64(time.Millisecond)
	stretch = 200 * ms
)

// rig plays one device's stretches of 200 ms, and adds up what is settled in milliseconds.
type rig struct {
	Meter
	now, lastLaunch int64

	elapsed int64
	idle    map[string]int64 // by reason
	byStack map[uint32]int64
	calls   uint64
}

func newRig() *rig {
	return &rig{now: 1000 * ms, idle: map[string]int64{}, byStack: map[uint32]int64{}}
}

func (r *rig) add(b *gpulog.Batch, gains ...busy.Gain) {
	r.Add(b, gains, r.now)
	for _, s := range r.Stretches() {
		r.elapsed += s.Nanoseconds / ms
		for _, part := range s.Parts {
			r.idle[part.Reason.String()] += part.Nanoseconds / ms
			r.byStack[part.Stack] += part.Nanoseconds / ms
			r.calls += part.Calls
		}
	}
}

// pass lets a stretch go by, with no launch in it.
func (r *rig) pass(idle ...gpulog.Idle) {
	r.now += stretch
	for i := range idle {
		idle[i].Time = r.now
	}
	r.add(&gpulog.Batch{
		Idle:    idle,
		Elapsed: []gpulog.Elapsed{{End: r.now, LastLaunch: r.lastLaunch, Nanoseconds: stretch}},
	})
}

// launch lets one go by that ends with a launch.
func (r *rig) launch(idle ...gpulog.Idle) {
	r.lastLaunch = r.now + stretch
	r.pass(idle...)
}

// work delivers the records of all work so far.
func (r *rig) work(nanoseconds int64) {
	r.add(&gpulog.Batch{Work: []gpulog.Work{{End: r.now}}}, busy.Gain{Nanoseconds: nanoseconds})
}

func (r *rig) exit() { r.add(&gpulog.Batch{Status: gpulog.Status{Exit: gpulog.Clean}}) }

func elsewhere(nanoseconds int64) gpulog.Idle {
	return gpulog.Idle{Reason: gpulog.Elsewhere, Nanoseconds: nanoseconds}
}

func launching(nanoseconds int64, stack uint32) gpulog.Idle {
	return gpulog.Idle{Reason: gpulog.Launching, Nanoseconds: nanoseconds, Stack: stack}
}

func TestWhatIsNeitherBusyNorMeasuredWasLostBetweenLaunches(t *testing.T) {
	r := newRig()
	for range 5 {
		for range 2 { // exact records come every 400 ms
			synchronising := gpulog.Idle{Reason: gpulog.Synchronising, Nanoseconds: 20 * ms, Calls: 7, Stack: 3}
			r.launch(elsewhere(60*ms), synchronising, launching(90*ms, 1), launching(30*ms, 2))
		}
		r.work(80 * ms)
	}
	testkit.Equal(t, "elapsed", r.elapsed, 2000)
	testkit.Equal(t, "idle", r.idle, map[string]int64{"elsewhere": 600, "synchronising": 200, "launching": 800})
	testkit.Equal(t, "by stack", r.byStack, map[uint32]int64{0: 600, 1: 600, 2: 200, 3: 200})
	testkit.Equal(t, "calls", r.calls, 70)
}

func TestAKernelThatHasNoRecordYetIsNotIdleTime(t *testing.T) {
	r := newRig()
	r.launch()
	for range 299 {
		r.pass()
	}
	testkit.Equal(t, "elapsed while it runs", r.elapsed, 50_000)

	r.work(60_000 * ms)
	r.launch(launching(stretch, 0))
	r.work(0)
	for range 10 {
		r.launch(launching(stretch, 0))
		r.work(50 * ms)
	}
	// Of 1,700 ms after it, the long kernel hides only the surplus that is carried.
	testkit.Equal(t, "idle", r.idle, map[string]int64{"launching": 1500})
}

func TestWorkThatOverlapsHidesNoLaterIdleTime(t *testing.T) {
	r := newRig()
	for range 100 {
		r.launch()
		r.work(2 * stretch) // as of computing and communicating side by side
	}
	for range 10 {
		r.launch(launching(stretch, 0))
		r.work(0)
	}
	testkit.Equal(t, "idle", r.idle, map[string]int64{"launching": 2000 - mostCarried/ms})
}

func TestAPauseAfterTheLastLaunch(t *testing.T) {
	pause := func(stretches int) *rig {
		r := newRig()
		r.launch()
		r.work(stretch)
		for range stretches {
			r.pass(elsewhere(stretch))
		}
		return r
	}

	r := pause(20)
	r.exit()
	testkit.Equal(t, "a shutdown is not counted", []int64{r.elapsed, r.idle["elsewhere"]}, []int64{200, 0})

	r = pause(20)
	r.launch()
	r.exit()
	testkit.Equal(t, "one before a launch is", []int64{r.elapsed, r.idle["elsewhere"]}, []int64{4400, 4000})

	r = pause(300)
	testkit.Equal(t, "an idle server shows after 10 s", r.idle["elsewhere"], 50_000)
}

func TestWhatIsHeldIsBounded(t *testing.T) {
	r := newRig()
	var batch gpulog.Batch
	for stack := range uint32(gpulog.MaxStacks) {
		batch.Idle = append(batch.Idle, gpulog.Idle{Nanoseconds: ms, Stack: stack})
	}
	for range 10 * mostHeld {
		batch.Elapsed = append(batch.Elapsed, gpulog.Elapsed{End: r.now, Nanoseconds: stretch})
	}
	r.add(&batch)
	testkit.Equal(t, "stretches", len(r.devices[0].held), mostHeld)
	testkit.Equal(t, "stacks", len(r.byStack), mostParts)
	testkit.Equal(t, "no time is lost", r.idle["elsewhere"], gpulog.MaxStacks)
}
