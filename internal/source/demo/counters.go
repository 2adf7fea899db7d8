package demo

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// counters keeps one GPU's counters, such as its energy, from falling back when a lap begins. They are by name.
type counters map[string]counter

type counter struct {
	recorded float64 // its last reading
	gain     float64 // from the one before
	played   float64
}

// carryOn replaces the readings of counters with their sums over all laps. From one lap to the next, a counter that
// would fall gains what it did in the interval before.
func (all counters) carryOn(b *gpulog.Batch) {
	for i := range b.Readings {
		reading := &b.Readings[i]
		name := b.Process.Name(reading.Name)
		metric, _, _ := strings.Cut(name, "/")
		if !strings.HasSuffix(metric, "_total") {
			continue
		}

		c, known := all[name]
		switch {
		case !known:
			c.played = reading.Value
		case reading.Value >= c.recorded:
			c.gain = reading.Value - c.recorded
		}
		c.recorded = reading.Value
		c.played += c.gain
		all[name] = c
		reading.Value = c.played
	}
}
