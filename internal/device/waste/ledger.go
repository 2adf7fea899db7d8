// Package waste counts the time and the energy of a node's GPUs, by state and by owner.
//
// Each reading ends an interval of one GPU. The GPU is divided into partitions, the interval of each is split into
// entries, and the entries are added to a table of owners. Every step divides a whole, so the counters add up to the
// time that has passed and to the boards' energy. docs/waste.md has the rules.
package waste

import (
	"cmp"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// The defaults of [Options].
const (
	DefaultMaxOwners = 128
	defaultExpiry    = 10 * time.Minute
)

// Options configure a [Ledger].
type Options struct {
	Interval  time.Duration // between a GPU's readings
	PodLabels PodLabels
	MaxOwners int           // that have series of their own
	Expiry    time.Duration // how long an owner that has gone stays after a scrape has shown it; negative for ever
}

// Devices has the latest readings, as a device.State does.
type Devices interface{ GPUs() []device.GPU }

// Schedulers has the latest allocations, as a pods.Watcher does.
type Schedulers interface {
	Allocations() ([]pods.Allocation, pods.Coverage)
}

// Ledger is a gpulog.Sink for a monitor's records, which its Devices must have had first.
// Its methods may be called from any goroutine.
type Ledger struct {
	options    Options
	devices    Devices
	schedulers Schedulers

	mu       sync.Mutex
	accounts map[accountKey]*account
	table    *table
}

// accountKey has the index only for the GPUs that have never answered, which share one UUID.
type accountKey struct {
	uuid  string
	index int
}

func keyOf(g *device.GPU) accountKey {
	if g.UUID == device.UnknownUUID {
		return accountKey{uuid: g.UUID, index: g.Index}
	}
	return accountKey{uuid: g.UUID}
}

// New returns a ledger. It counts each GPU from when it first hears of it.
func New(devices Devices, schedulers Schedulers, o Options) *Ledger {
	o.MaxOwners = cmp.Or(o.MaxOwners, DefaultMaxOwners)
	o.Expiry = cmp.Or(o.Expiry, defaultExpiry)
	return &Ledger{options: o, devices: devices, schedulers: schedulers, table: newTable(o)}
}

// Consume implements gpulog.Sink. A monitor's batch has one round of one GPU's readings.
func (l *Ledger) Consume(b *gpulog.Batch) {
	if len(b.Readings) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.update(b.Process.UUID(b.Readings[0].Device), time.Now())
}

// update counts up to now the GPU that has just been read, if any, and those for which no reading may come.
// It needs l.mu.
func (l *Ledger) update(justRead string, now time.Time) {
	gpus := l.devices.GPUs()
	held := sync.OnceValue(func() holdings { return l.holdings(gpus) })

	gone := l.accounts
	l.accounts = make(map[accountKey]*account, len(gpus))
	for i := range gpus {
		g := &gpus[i]
		a, known := gone[keyOf(g)]
		if !known {
			a = l.open(g, now)
		}
		if !known || g.UUID == justRead || !g.Up() {
			l.advance(a, g, held(), now)
		}
		l.accounts[keyOf(g)] = a
		delete(gone, keyOf(g))
	}

	for _, a := range gone { // they had no UUID, and go on under their own
		l.advance(a, &a.gpu, held(), now)
	}
}

func (l *Ledger) open(g *device.GPU, now time.Time) *account {
	for _, s := range []state{unallocated, unhealthy, unknown} {
		l.table.add(nobody, s, inSeconds, 0, now)
	}
	return &account{gpu: *g, until: now}
}

func (l *Ledger) holdings(gpus []device.GPU) holdings {
	allocations, coverage := l.schedulers.Allocations()
	byUUID, unmatched := device.AssignAllocations(gpus, allocations)
	if unmatched > 0 { // any GPU that looks free may be the one that is meant
		coverage = pods.Partial
	}
	return holdings{byUUID: byUUID, coverage: coverage}
}
