package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

type site struct {
	ref
	nonFinite ref
}

func (p *process) site(s *gpulog.Site) *site {
	known := p.logSites[s]
	if known == nil {
		known = &site{ref: ref{labels: []string{p.workload.name, s.Level.String(), text.Label(s.Label())}}}
		if s.Kind != gpulog.Line {
			known.labels = []string{p.workload.name, text.Label(s.Format)}
		}
		known.nonFinite.labels, p.logSites[s] = known.labels, known
	}
	return known
}

func (p *process) logs(logs []gpulog.Log, tallies []gpulog.Tally) {
	var read [256]uint64
	var s *site
	var buf [32]float64
	for i := range logs {
		l := &logs[i]
		if i == 0 || l.Site != logs[i-1].Site {
			s = p.site(l.Site)
		}
		read[l.Site.Kind] += uint64(l.Len())
		switch l.Site.Kind {
		case gpulog.Value:
			r, nonFinite := s.in(p.values), 0
			h := r.spread(count)
			for _, v := range l.Numbers(&buf) {
				if v-v == 0 {
					h.Observe(v)
				} else {
					nonFinite++
				}
			}
			r.values[count] += float64(l.Len()) // its merit
			s.nonFinite.in(p.nonFinite).values[count] += float64(nonFinite)
		case gpulog.Timer:
			h := s.in(p.sections).spread(kernelHistogram)
			for _, ns := range l.Numbers(&buf) {
				if ns-ns == 0 {
					h.Observe(ns / 1e9)
				}
			}
			fallthrough
		default:
			p.tally(s, l.Site, l.Tally())
		}
	}
	for _, t := range tallies {
		source := p.source.Sites[t.Site]
		read[source.Kind] += t.Records
		p.tally(p.site(source), source, t)
	}
	p.countRecords("log", read[gpulog.Line])
	p.countRecords("value", read[gpulog.Value]+read[gpulog.Counter]+read[gpulog.Gauge]+read[gpulog.Timer])
	p.countRecords("probe", read[gpulog.Probe])
}

func (p *process) tally(s *site, source *gpulog.Site, t gpulog.Tally) {
	switch source.Kind {
	case gpulog.Line:
		s.in(p.sites).values[count] += float64(t.Records)
		if source.Level == gpulog.Error {
			p.workload.totals.values[totalErrors] += float64(t.Records)
		}
	case gpulog.Timer:
		r := s.in(p.sections)
		r.values[count] += float64(t.Records)
		r.values[seconds] += t.Value
	case gpulog.Counter:
		s.in(p.counters).values[count] += t.Value
	case gpulog.Gauge:
		if t.Records > t.NonFinite {
			s.in(p.gauges).set(count, t.Value)
		}
	}
	if source.Kind.Numeric() && source.Kind != gpulog.Timer {
		s.nonFinite.in(p.nonFinite).values[count] += float64(t.NonFinite)
	}
}
