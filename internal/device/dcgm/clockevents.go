package dcgm

import (
	"slices"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const clockEventLabel = "clock_event"

// clockEventNames are dcgm-exporter's names for the reasons that hold the clocks down, by their bit in NVML's mask.
var clockEventNames = []string{
	"gpu_idle", "clocks_setting", "power_cap", "hw_slowdown", "sync_boost",
	"sw_thermal", "hw_thermal", "hw_power_brake", "display_clocks",
}

// ClockEvents is a gpulog.Sink that keeps what the fields of clock events need from each reading.
type ClockEvents struct {
	Window time.Duration // the caller bounds the readings that fit in it

	mu   sync.Mutex
	gpus map[string]*clockHistory // by UUID
}

type clockHistory struct {
	readings []clockReading // those in the window, and at least the last
	onsets   map[int]int    // how often each reason has set in, by bit
}

type clockReading struct {
	time time.Time
	mask uint64
}

// Consume implements gpulog.Sink.
func (e *ClockEvents) Consume(b *gpulog.Batch) {
	for _, r := range b.Readings {
		if b.Process.Name(r.Name) == clockReasonsReading {
			e.add(text.Label(b.Process.UUID(r.Device)), uint64(r.Value))
		}
	}
}

func (e *ClockEvents) add(uuid string, mask uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.gpus == nil {
		e.gpus = map[string]*clockHistory{}
	}

	h := e.gpus[uuid]
	if h == nil { // a reason that holds at the first reading was not seen to set in
		h = &clockHistory{onsets: map[int]int{}}
		e.gpus[uuid] = h
	} else {
		countBits(h.onsets, mask&^h.readings[len(h.readings)-1].mask)
	}
	h.readings = append(e.inWindow(h.readings), clockReading{time: time.Now(), mask: mask})
}

func (e *ClockEvents) inWindow(readings []clockReading) []clockReading {
	first := slices.IndexFunc(readings, func(r clockReading) bool { return time.Since(r.time) <= e.Window })
	if first < 0 {
		return nil
	}
	return readings[first:]
}

// counts gives how many of the readings in the window had each reason.
func (e *ClockEvents) counts(g *device.GPU) []sample {
	return e.samples(g, func(h *clockHistory) []sample {
		counts := map[int]int{}
		for _, r := range e.inWindow(h.readings) {
			countBits(counts, r.mask)
		}
		return withWindow(clockSamples(counts), e.Window)
	})
}

// totals gives how often each reason has set in.
func (e *ClockEvents) totals(g *device.GPU) []sample {
	return e.samples(g, func(h *clockHistory) []sample { return clockSamples(h.onsets) })
}

// samples returns none for a GPU that is down or does not tell its reasons, and none from a nil e.
func (e *ClockEvents) samples(g *device.GPU, from func(*clockHistory) []sample) []sample {
	if e == nil || !g.Up() {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if h := e.gpus[g.UUID]; h != nil {
		return from(h)
	}
	return nil
}

func countBits(counts map[int]int, mask uint64) {
	for bit := range clockEventNames {
		if mask&(1<<bit) != 0 {
			counts[bit]++
		}
	}
}

func clockSamples(counts map[int]int) []sample {
	return countSamples(counts, clockEventLabel, func(bit int) string { return clockEventNames[bit] })
}
