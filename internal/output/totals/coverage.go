package totals

import (
	"math"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Coverage says how much of some work was really timed.
type Coverage struct {
	Launches, TimedLaunches  float64
	Seconds, MeasuredSeconds float64
}

// Coverage returns that of some kinds of work together.
func (t Totals) Coverage(kinds ...gpulog.WorkKind) Coverage {
	sum := func(family string) (sum float64) {
		byKind := t.By(family, "kind")
		for _, kind := range kinds {
			sum += byKind[kind.String()]
		}
		return sum
	}
	return Coverage{
		Launches:        sum("gpu_coverage_launches_total"),
		TimedLaunches:   sum("gpu_coverage_timed_launches_total"),
		Seconds:         sum("gpu_coverage_seconds_total"),
		MeasuredSeconds: sum("gpu_coverage_measured_seconds_total"),
	}
}

// IsEstimated reports whether some of the time was not measured.
func (c Coverage) IsEstimated() bool { return differ(c.Seconds, c.MeasuredSeconds) }

// differ reports whether two times differ by more than the rounding of their counters can.
func differ(a, b float64) bool {
	const rounding = 1e-6
	return math.Abs(a-b) > rounding*max(a, b)
}
