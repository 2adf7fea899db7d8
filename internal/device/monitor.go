package device

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// Deadline is how long a GPU has to answer before it counts as down.
const Deadline = 3 * time.Second

// StartDeadline is how long the first reading of all GPUs is waited for. It is long, because a driver without
// persistence mode starts each GPU when it is first opened.
const StartDeadline = 30 * time.Second

// Options configure a [Monitor].
type Options struct {
	Backend  Backend
	Interval time.Duration
	Log      *slog.Logger // may be nil

	// State, if set, counts each XID as it comes, and lets readings go stale. It must be behind Run's sink too.
	State *State
	// These, if set, help to tell where an XID came from.
	Faults      *FaultWatch
	Allocations *pods.Watcher
}

// Monitor is the source of device records. The goroutines that call the driver only store what they find, and
// the one in Run hands it on. So a driver that hangs holds up no sink, and a slow sink makes no GPU look late.
type Monitor struct {
	options Options
	facts   gpulog.Facts  // of its records' processes
	changed chan struct{} // tells Run that there is something to hand on
	reread  chan struct{} // asks for a read of the GPUs that have reported an error, ahead of the interval
	xids    chan *pendingXID
	details chan XIDReport
	settled chan struct{}
	stopped chan struct{}

	switches  switchErrors
	busListed time.Time // only poll's goroutine uses it

	mu           sync.Mutex // never held during a call of the driver or of the sink
	driverErr    error
	workers      []*worker // of the present session
	slots        []*slot   // these outlive sessions, so that a GPU whose driver has gone shows as down
	attempted    bool      // the first attempt to read every GPU is over
	onBus        map[string]BusGPU
	lasting      lastingErrors
	kernelLogErr error
}

var errStarting = errors.New("NVML has not answered yet")

// NewMonitor returns a monitor, which reads nothing until Run.
func NewMonitor(o Options) *Monitor {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.State = cmp.Or(o.State, &State{})
	o.Faults = cmp.Or(o.Faults, &FaultWatch{})
	o.Allocations = cmp.Or(o.Allocations, &pods.Watcher{})

	m := &Monitor{
		options:      o,
		facts:        gpulog.MonitorFacts(),
		reread:       make(chan struct{}, 1),
		changed:      make(chan struct{}, 1),
		xids:         make(chan *pendingXID),
		details:      make(chan XIDReport),
		switches:     switchErrors{counts: map[switchError]*switchCount{}},
		settled:      make(chan struct{}),
		stopped:      make(chan struct{}),
		driverErr:    errStarting,
		kernelLogErr: errStarting,
	}
	// A monitor declares a GPU down before its readings are this old, unless its sink is blocked.
	o.State.follow(m.facts[factSession], o.Interval+2*Deadline)
	return m
}

// Settled is closed once the sink has the outcome of the first attempt to read every GPU, which takes at
// most [StartDeadline].
func (m *Monitor) Settled() <-chan struct{} { return m.settled }

// Stopped is closed once Run's context has ended and the driver's library has shut down.
// If a call of the driver hangs, that never happens.
func (m *Monitor) Stopped() <-chan struct{} { return m.stopped }

// DriverError returns why the driver is not in use, or nil.
func (m *Monitor) DriverError() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.driverErr
}

// KernelLogError returns why the kernel's log is not read, or nil.
func (m *Monitor) KernelLogError() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.kernelLogErr
}

// Run hands readings and XIDs to sink until ctx ends, and then the XIDs that were waiting for evidence. It does not
// wait for the driver, and it does not call sink after it returns. With no GPU, the sink gets nothing.
func (m *Monitor) Run(ctx context.Context, sink gpulog.Sink) {
	go func() {
		m.readPastXIDs()
		go m.poll(ctx)
		m.options.Backend.WatchXIDs(ctx, func(report XIDReport) { m.reportXID(ctx, report) })
	}()

	records := newEncoder(sink, m.facts)
	defer records.end()
	held := heldXIDs{monitor: m, records: records}
	defer held.releaseAll()

	settle := sync.OnceFunc(func() { close(m.settled) })
	for {
		select {
		case <-ctx.Done():
			return
		case x := <-m.xids:
			held.add(x)
		case detail := <-m.details:
			held.addProcess(detail)
		case <-held.due():
			held.releaseFirst()
		case <-m.changed:
			rounds, attempted := m.takeChanged()
			for i := range rounds {
				records.round(&rounds[i].gpu, rounds[i].time)
				held.addUsers(&rounds[i])
			}
			if attempted {
				settle()
			}
		}
	}
}

// readPastXIDs lets the errors from before the start count against health. They are not counted as errors again.
func (m *Monitor) readPastXIDs() {
	reports, err := m.options.Backend.PastXIDs()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kernelLogErr = err
	for _, report := range reports {
		m.lasting.note(report)
	}
}

// notify wakes Run, without waiting for it.
func (m *Monitor) notify() { wake(m.changed) }

func wake(waiter chan<- struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

// takeChanged returns the state of each GPU that has changed since the last call.
func (m *Monitor) takeChanged() (rounds []round, attempted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.slots {
		if !s.changed.IsZero() {
			rounds = append(rounds, s.takeRound())
		}
	}
	m.slots = slices.DeleteFunc(m.slots, (*slot).isWithdrawn)
	return rounds, m.attempted
}
