package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// launchSums adds up launches and their time.
type launchSums struct{ launches, nanoseconds uint64 }

func (s *launchSums) add(w *gpulog.Work) {
	s.launches += uint64(w.Count)
	s.nanoseconds += uint64(w.Duration())
}

// coverage is some work, and the part of it that was really timed.
type coverage struct{ all, timed launchSums }

// coverageByKind is indexed by the kind of work: kernels, copies and graphs.
type coverageByKind [gpulog.Graph + 1]coverage

// addMeasured adds launches that were all timed.
func (c *coverage) addMeasured(sums launchSums) {
	c.all.launches += sums.launches
	c.all.nanoseconds += sums.nanoseconds
	c.timed.launches += sums.launches
	c.timed.nanoseconds += sums.nanoseconds
}

func (c *coverage) addWork(w *gpulog.Work) {
	c.all.add(w)
	if w.Flags&(gpulog.Estimated|gpulog.Untimed) == 0 {
		c.timed.add(w)
	}
}

func (c *coverage) addSample(s *gpulog.Sample) {
	c.timed.launches += s.Timed()
	c.timed.nanoseconds += uint64(s.TimedNanoseconds())
}

func (p *process) addCoverage(covered *coverageByKind) {
	for kind, c := range covered {
		if c == (coverage{}) {
			continue
		}
		r := p.row(catalog.Coverage, gpulog.WorkKind(kind).String())
		r.add(catalog.Count, float64(c.all.launches))
		r.add(catalog.Seconds, float64(c.all.nanoseconds))
		r.add(catalog.CoverageTimed, float64(c.timed.launches))
		r.add(catalog.CoverageMeasured, float64(c.timed.nanoseconds))
	}
}
