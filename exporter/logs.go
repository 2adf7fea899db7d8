package exporter

import (
	"math"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// logSite finds the rows of one site of the device log.
type logSite struct {
	*gpulog.Site
	ref          rowRef // in the table for the site's kind
	nonFiniteRef rowRef
}

// numbers has room for a value from each lane of a warp.
type numbers = [32]float64

func (p *process) logSite(site *gpulog.Site) *logSite {
	if known := p.logSites[site]; known != nil {
		return known
	}

	labels := p.labels(text.Label(site.Format))
	if site.Kind == gpulog.Line {
		labels = p.labels(site.Level.String(), text.Label(site.Label()))
	}
	s := &logSite{Site: site, ref: rowRef{labels: labels}, nonFiniteRef: rowRef{labels: labels}}
	p.logSites[site] = s
	return s
}

func (p *process) addLogs(logs []gpulog.Log, tallies []gpulog.Tally) {
	var read [math.MaxUint8 + 1]uint64 // by the site's kind
	var scratch numbers
	var site *logSite
	for i := range logs {
		l := &logs[i]
		if site == nil || site.Site != l.Site {
			site = p.logSite(l.Site)
		}

		read[site.Kind] += uint64(l.Len())
		switch site.Kind {
		case gpulog.Value:
			p.observeValues(site, l.Numbers(&scratch))
		case gpulog.Timer:
			p.observeTimes(site, l.Numbers(&scratch))
			p.addTally(site, l.Tally())
		default:
			p.addTally(site, l.Tally())
		}
	}

	for _, tally := range tallies {
		site := p.logSite(p.source.Sites[tally.Site])
		read[site.Kind] += tally.Records
		p.addTally(site, tally)
	}

	p.countRecords("log", read[gpulog.Line])
	p.countRecords("value", read[gpulog.Value]+read[gpulog.Counter]+read[gpulog.Gauge]+read[gpulog.Timer])
	p.countRecords("probe", read[gpulog.Probe])
}

func (p *process) observeValues(site *logSite, values []float64) {
	r := site.ref.in(p.tables[catalog.LogValues])
	r.values[catalog.Value] += float64(len(values)) // not exported: it decides which rows keep a series at the cap

	h := r.histogram(catalog.Value)
	nonFinite := 0
	for _, v := range values {
		if isFinite(v) {
			h.Observe(v)
		} else {
			nonFinite++
		}
	}
	p.addNonFinite(site, uint64(nonFinite))
}

func (p *process) observeTimes(site *logSite, times []float64) {
	h := site.ref.in(p.tables[catalog.LogTimers]).histogram(catalog.Durations)
	for _, nanoseconds := range times {
		if isFinite(nanoseconds) {
			h.Observe(nanoseconds / 1e9)
		}
	}
}

// isFinite needs one test and not two: subtracting an infinity or a NaN from itself gives NaN.
func isFinite(v float64) bool { return v-v == 0 }

// addTally adds to everything but histograms, which a sum of records cannot fill.
func (p *process) addTally(site *logSite, tally gpulog.Tally) {
	switch site.Kind {
	case gpulog.Line:
		site.ref.in(p.tables[catalog.LogSites]).add(catalog.Value, float64(tally.Records))
		if site.Level == gpulog.Error {
			p.workload.totals.add(catalog.TotalErrors, float64(tally.Records))
		}
	case gpulog.Timer:
		r := site.ref.in(p.tables[catalog.LogTimers])
		r.add(catalog.Count, float64(tally.Records))
		r.add(catalog.Seconds, tally.Value)
	case gpulog.Value:
		p.addNonFinite(site, tally.NonFinite)
	case gpulog.Counter:
		site.ref.in(p.tables[catalog.LogCounters]).add(catalog.Value, tally.Value)
		p.addNonFinite(site, tally.NonFinite)
	case gpulog.Gauge:
		if tally.Records > tally.NonFinite {
			site.ref.in(p.tables[catalog.LogGauges]).set(catalog.Value, tally.Value)
		}
		p.addNonFinite(site, tally.NonFinite)
	}
}

// addNonFinite is called with 0 too, so that the series exists before its first event.
func (p *process) addNonFinite(site *logSite, n uint64) {
	site.nonFiniteRef.in(p.tables[catalog.LogNonFinite]).add(catalog.Value, float64(n))
}
