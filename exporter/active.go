package exporter

import (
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
	var gained int64
	for i := range progress {
		launched := progress[i].LastLaunch
		switch {
		case launched <= 0:
			continue
		case m.activeUntil == 0:
			r.lastStart = max(r.lastStart, launched)
		case launched > m.activeUntil:
			gained += r.active.cover(stretch{from: m.activeUntil, until: launched})
		}
		m.activeUntil = launched
	}

	if m.activeUntil != 0 {
		nanoseconds := float64(gained)
		p.tables[catalog.RankTimes].row(nanoseconds, r.labels()).add(catalog.RankActive, nanoseconds)
	}
}
