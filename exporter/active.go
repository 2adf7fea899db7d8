package exporter

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// stretch is the time between two Unix times, in nanoseconds.
type stretch struct{ from, until int64 }

// cover makes s hold another stretch, and returns how much of that is new. If they are apart, s moves there.
func (s *stretch) cover(next stretch) int64 {
	length := next.until - next.from
	overlap := min(s.until, next.until) - max(s.from, next.from)
	if overlap < 0 {
		*s = next
		return length
	}
	*s = stretch{from: min(s.from, next.from), until: max(s.until, next.until)}
	return length - overlap
}

// addActiveTime counts the time from the process's first launch to its last, but none that its rank has had already.
// So the pause before a restart does not count.
func (p *process) addActiveTime(progress []gpulog.Progress) {
	m := p.member
	r := m.rank
	var gained, quiet int64
	for i := range progress {
		launched := progress[i].LastLaunch
		switch {
		case launched <= 0:
			continue
		case m.activeUntil == 0:
			r.lastStart = max(r.lastStart, launched)
		case launched > m.activeUntil:
			gained += r.active.cover(stretch{from: m.activeUntil, until: launched})
			quiet += m.quietFor
		}
		m.activeUntil = launched
		m.quietFor = r.quietTime(&progress[i])
	}

	if m.activeUntil != 0 {
		nanoseconds := float64(gained)
		times := p.tables[catalog.RankTimes].row(nanoseconds, r.labels())
		times.add(catalog.RankActive, nanoseconds)
		if quiet > 0 {
			times.add(catalog.RankQuiet, float64(quiet))
		}
	}
}

// leastQuiet is longer than the pauses within a step, and shorter than loading or compiling a model.
const leastQuiet = 2 * time.Second

// quietTime returns for how long one of the rank's processes has had no work on a device, if that is long and no
// other process could have had some. Otherwise it returns 0.
func (r *rank) quietTime(p *gpulog.Progress) int64 {
	length := p.Time - max(p.LastLaunch, p.LastFinish)
	if p.Oldest != 0 || time.Duration(length) < leastQuiet || len(r.running) > 1 {
		return 0
	}
	return length
}
