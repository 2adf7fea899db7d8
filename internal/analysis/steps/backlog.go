package steps

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
)

// launchSlack is how long after its leader a step's last launch may come, however short its steps are.
const launchSlack = int64(10 * time.Millisecond)

// backlog is the work that a device still had when the host last stopped launching. Steps are timed at their launches,
// so without it a host that runs ahead would seem to have faster steps than the device.
type backlog struct {
	workEnded  int64 // the latest that is known
	lastLaunch int64 // before the stop
	drained    int64 // when the work from before the stop had ended, or 0
}

func (l *backlog) watch(b *gpulog.Batch, device uint8) {
	const lookBack = 16
	l.workEnded = max(l.workEnded, busy.LastEnd(b, device, lookBack))

	for _, e := range b.Elapsed {
		if e.Device == device && e.LastLaunch < l.workEnded && l.workEnded <= e.End {
			l.lastLaunch = e.LastLaunch
			l.drained = l.workEnded
		}
	}
}

// beyond returns the nanoseconds by which the backlog was longer than a step, if the stop lies between two times.
func (l *backlog) beyond(step float64, from, to int64) int64 {
	if l.lastLaunch < from-launchSlack || l.lastLaunch > to {
		return 0
	}
	return max(0, l.drained-l.lastLaunch-int64(step))
}
