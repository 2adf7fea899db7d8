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
)

// Deadline is how long a GPU has to answer before it counts as down.
const Deadline = 3 * time.Second

// Options configure a [Monitor].
type Options struct {
	Backend  Backend
	Interval time.Duration
	Log      *slog.Logger // may be nil
}

// Monitor is the source of device records. The goroutines that call the driver only store what they find, and
// the one in Run hands it on. So a driver that hangs holds up no sink, and a slow sink makes no GPU look late.
type Monitor struct {
	options Options
	changed chan struct{} // tells Run that there is something to hand on
	xids    chan gpuXID
	settled chan struct{}
	stopped chan struct{}

	mu        sync.Mutex // never held during a call of the driver or of the sink
	driverErr error
	workers   []*worker // of the present session
	slots     []*slot   // these outlive sessions, so that a GPU whose driver has gone shows as down
	attempted bool      // the first attempt to read every GPU is over
}

// gpuXID is an error on its way to the sink.
type gpuXID struct {
	gpu GPU
	xid XID
}

var errStarting = errors.New("NVML has not answered yet")

// NewMonitor returns a monitor, which reads nothing until Run.
func NewMonitor(o Options) *Monitor {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	return &Monitor{
		options:   o,
		changed:   make(chan struct{}, 1),
		xids:      make(chan gpuXID),
		settled:   make(chan struct{}),
		stopped:   make(chan struct{}),
		driverErr: errStarting,
	}
}

// MaxAge is the age past which a monitor's readings are stale. It declares a GPU down before that,
// so they get so old only while its sink is blocked.
func (m *Monitor) MaxAge() time.Duration { return m.options.Interval + 2*Deadline }

// Settled is closed once the sink has the outcome of the first attempt to read every GPU.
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

// Run hands readings and XIDs to sink until ctx ends. It does not wait for the driver, and it
// does not call sink after it returns. With no GPU, the sink gets nothing.
func (m *Monitor) Run(ctx context.Context, sink gpulog.Sink) {
	go m.poll(ctx)
	go m.options.Backend.WatchXIDs(ctx, func(report XIDReport) { m.reportXID(ctx, report) })

	records := newEncoder(sink)
	defer records.end()
	settle := sync.OnceFunc(func() { close(m.settled) })
	for {
		select {
		case <-ctx.Done():
			return
		case x := <-m.xids:
			records.xid(&x.gpu, x.xid)
		case <-m.changed:
			rounds, attempted := m.takeChanged()
			for i := range rounds {
				records.round(&rounds[i].gpu, rounds[i].time)
			}
			if attempted {
				settle()
			}
		}
	}
}

// notify wakes Run, without waiting for it.
func (m *Monitor) notify() {
	select {
	case m.changed <- struct{}{}:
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
	return rounds, m.attempted
}

// reportXID logs an error, and waits until Run has taken it.
func (m *Monitor) reportXID(ctx context.Context, report XIDReport) {
	gpu, known := m.countXID(report)
	if !known {
		m.options.Log.Error("A GPU that is not known reported an error", "xid", report.Code)
		return
	}
	xid := XID{Code: report.Code, Meaning: report.Meaning, Time: time.Now()}
	logXID(m.options.Log, gpu.Index, gpu.UUID, xid)

	select {
	case m.xids <- gpuXID{gpu: gpu, xid: xid}:
	case <-ctx.Done():
	}
}

func (m *Monitor) countXID(report XIDReport) (gpu GPU, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.slots, func(s *slot) bool { return report.Concerns(&s.gpu) })
	if i < 0 {
		return GPU{}, false
	}
	m.slots[i].afterXID = true
	return m.slots[i].gpu, true
}
