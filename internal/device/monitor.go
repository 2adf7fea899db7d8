//go:build cgo && linux

// Package device reads GPUs through NVML, each on its own and away from scrapes.
package device

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// Options configure a [Monitor].
type Options struct {
	Library   nvml.Interface
	Interval  time.Duration
	Also      func(*Reading) bool // picks the readings without a native name that are needed
	Host      pods.Host
	KernelLog string             // if set, XIDs come from this file, such as /dev/kmsg, and not from NVML
	OnXID     func(g GPU, x XID) // called from another goroutine
	Log       *slog.Logger
}

// Monitor holds the latest readings.
type Monitor struct {
	options Options
	lib     nvml.Interface
	events  nvml.EventSet

	mu      sync.Mutex
	driver  error // why NVML is not there
	readers []*reader
	gpus    []*record // stay when the driver goes, so that they show as down
	first   chan struct{}
	settle  func()
}

// record is what is known of a GPU, across restarts of the driver.
type record struct {
	GPU
	reader *reader
	handle nvml.Device
	read   time.Time
	err    error
}

// Deadline is how long a GPU has to answer before it counts as down.
const Deadline = 3 * time.Second

// retryEvery is how often NVML is started afresh while some GPUs, but not all, are down.
const retryEvery = time.Minute

// New returns a monitor, which reads nothing until Run.
func New(o Options) *Monitor {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	m := &Monitor{options: o, lib: o.Library, driver: errStarting, first: make(chan struct{})}
	m.settle = sync.OnceFunc(func() { close(m.first) })
	return m
}

var (
	errStarting  = errors.New("NVML has not answered yet")
	errOldDriver = errors.New("the driver is older than release 510")
)

func (m *Monitor) wants(r *Reading) bool {
	return r.Family != nil || m.options.Also != nil && m.options.Also(r)
}

// Settled is closed when the first attempt to read every GPU is over.
func (m *Monitor) Settled() <-chan struct{} { return m.first }

// Driver returns why NVML is not in use, or nil.
func (m *Monitor) Driver() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.driver
}

// Run reads until ctx ends. If a call into the driver hangs, so does its return.
func (m *Monitor) Run(ctx context.Context) {
	if m.options.KernelLog != "" {
		go m.followKernelLog(ctx)
	}
	tick := time.NewTicker(m.options.Interval)
	defer tick.Stop()
	for {
		if m.start() {
			m.session(ctx, tick.C)
		}
		m.settle()
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

func (m *Monitor) start() bool {
	var err error
	if ret := m.lib.Init(); ret != nvml.SUCCESS {
		err = ret
	} else if m.lib.Extensions().LookupSymbol("nvmlDeviceGetMemoryInfo_v2") != nil { // calling a missing function ends the process
		err, _ = errOldDriver, m.lib.Shutdown()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && !errors.Is(err, m.driver) {
		m.options.Log.Info("No device metrics until an NVIDIA driver answers: install one, or give this container the GPUs", "nvml", err)
	}
	m.driver = err
	return err == nil
}

// session reads until NVML has to be started afresh.
func (m *Monitor) session(ctx context.Context, tick <-chan time.Time) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	m.events = nil
	if m.options.KernelLog == "" {
		if set, ret := m.lib.EventSetCreate(); ret == nvml.SUCCESS {
			m.events = set
			running.Go(func() { m.awaitXIDs(ctx, set) })
		}
	}
	n, _ := m.lib.DeviceGetCount()
	m.options.Log.Debug("Reading NVML", "gpus", n)
	readers := make([]*reader, n)
	for i := range readers {
		readers[i] = &reader{Monitor: m, index: i}
	}
	m.mu.Lock()
	m.readers = readers
	m.mu.Unlock()
	for began, again := time.Now(), true; again; {
		m.readAll(&running)
		select {
		case <-ctx.Done():
			again = false
		case <-tick:
			again = !m.needsRestart(time.Since(began))
		}
	}
	cancel()
	running.Wait()
	for _, r := range readers {
		r.dropSamples()
	}
	if m.events != nil {
		_ = m.events.Free()
	}
	_ = m.lib.Shutdown()
}

// needsRestart is never true while a read hangs, because shutting NVML down under it would crash.
func (m *Monitor) needsRestart(age time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if slices.ContainsFunc(m.readers, func(r *reader) bool { return !r.started.IsZero() }) {
		return false
	}
	up := 0
	for _, g := range m.gpus {
		if g.Up && slices.Contains(m.readers, g.reader) {
			up++
		}
	}
	return up == 0 || up < len(m.gpus) && age >= retryEvery
}

func (m *Monitor) readAll(running *sync.WaitGroup) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.readers) == 0 {
		m.settle()
	}
	for _, r := range m.readers {
		if !r.started.IsZero() {
			continue
		}
		r.started = time.Now()
		xids := 0
		if g := m.recordOf(r, ""); g != nil {
			xids = g.xidTotal()
		}
		running.Go(func() {
			g, err := r.read(xids)
			m.store(r, g, err)
		})
	}
}

// recordOf finds a reader's GPU: by its UUID if that is known, because indexes shift when a GPU is lost.
func (m *Monitor) recordOf(r *reader, uuid string) *record {
	for _, matches := range []func(*record) bool{
		func(g *record) bool { return uuid != "" && g.UUID == uuid },
		func(g *record) bool { return g.reader == r && (uuid == "" || g.UUID == "") },
		func(g *record) bool { return g.Index == r.index && (uuid == "" || g.UUID == "") },
	} {
		if i := slices.IndexFunc(m.gpus, matches); i >= 0 {
			return m.gpus[i]
		}
	}
	if uuid != "" {
		return nil
	}
	m.gpus = append(m.gpus, &record{GPU: GPU{Index: r.index}, reader: r})
	return m.gpus[len(m.gpus)-1]
}

func (m *Monitor) store(r *reader, g GPU, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.recordOf(r, g.UUID)
	if old == nil {
		old = &record{}
		m.gpus = append(m.gpus, old)
	}
	if err != nil && old.err == nil {
		m.options.Log.Error("A GPU does not answer", "gpu", r.index, "uuid", cmp.Or(g.UUID, old.UUID), "nvml", err)
	}
	if g.Texts == nil {
		g.UUID, g.Texts = old.UUID, old.Texts
	}
	g.XIDs, g.XIDCounts = old.XIDs, old.XIDCounts
	g.failed, g.impossible = g.failed+old.failed, g.impossible+old.impossible
	*old = record{g, r, r.handle, time.Now(), err}
	if r.started = (time.Time{}); !slices.ContainsFunc(m.readers, func(r *reader) bool { return !r.started.IsZero() }) {
		m.settle()
	}
}

// GPUs returns the latest state, by index. A GPU that is down, hung or stale has no readings.
func (m *Monitor) GPUs() (gpus []GPU) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.gpus {
		g, hung := r.GPU, !r.reader.started.IsZero() && time.Since(r.reader.started) > Deadline
		if r.read.IsZero() && !hung {
			continue // its first read is under way
		}
		if hung || !g.Up || time.Since(r.read) > m.options.Interval+Deadline {
			g.Up, g.Values, g.Processes, g.Instances = false, nil, nil, nil
		}
		g.UUID, g.XIDCounts = cmp.Or(g.UUID, "unknown"), maps.Clone(g.XIDCounts)
		gpus = append(gpus, g)
	}
	slices.SortStableFunc(gpus, func(a, b GPU) int { return a.Index - b.Index })
	return gpus
}
