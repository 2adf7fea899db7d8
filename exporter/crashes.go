package exporter

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// lastCrash has the labels and the values of a crash.Crash.
type lastCrash struct {
	workload *workload // scrapes show it for as long as that lasts
	at       int64     // in Unix nanoseconds
	cause    crash.Cause
	suspects string
	line     string
	memory   map[string]float64 // bytes, by kind
}

// A launcher kills all ranks after one has had a fault. With these weights that one gets its series in a full table.
const (
	killWeight  = 1
	faultWeight = 1e6
)

// addCrash takes one that a batch has shown, or nil.
func (p *process) addCrash(c *crash.Crash) {
	if c == nil {
		return
	}

	m := p.joinRank()
	weight := faultWeight
	if c.Cause == crash.Killed {
		weight = killWeight
	}
	p.tables[catalog.Crashes].row(weight, p.labels(string(c.Cause), m.rank.name)).add(catalog.Value, 1)

	if m.replacesCrash(c) {
		m.rank.crash = &lastCrash{
			workload: p.workload,
			at:       c.Time,
			cause:    c.Cause,
			suspects: text.Label(hang.Describe(c.Streams)),
			line:     hang.Lines(c.Streams),
			memory:   memoryAt(c),
		}
	}
}

// replacesCrash reports whether a crash of the process becomes its rank's last. A kill does not hide a fault that
// another process of the rank had while this one ran, since the fault is likely why it was killed.
func (m *member) replacesCrash(c *crash.Crash) bool {
	last := m.rank.crash
	switch {
	case last == nil:
		return true
	case c.Cause == crash.Killed && last.cause != crash.Killed:
		return m.firstSeen > last.at
	default:
		return c.Time >= last.at
	}
}

// memoryAt has only the kinds that are known.
func memoryAt(c *crash.Crash) map[string]float64 {
	bytes := map[string]float64{}
	for _, m := range c.Memory {
		switch m.Kind {
		case gpulog.DeviceMemory:
			bytes["device"] = float64(m.Bytes)
			bytes["device_peak"] = float64(m.Peak)
		case gpulog.PinnedMemory, gpulog.HostMemory:
			bytes[m.Kind.String()] = float64(m.Bytes)
		}
	}
	if c.Cause == crash.OutOfMemory && c.Bytes > 0 {
		bytes["requested"] = float64(c.Bytes)
	}
	return bytes
}

func (r *rank) putCrash(tables *tableSet) {
	c := r.crash
	r.put(tables[catalog.LastCrash], time.Duration(c.at).Seconds(), string(c.cause), c.suspects, c.line)
	for kind, bytes := range c.memory {
		r.put(tables[catalog.CrashMemory], bytes, kind)
	}
}
