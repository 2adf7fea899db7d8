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
	last         *lastValue // of a gauge
}

// numbers has room for a value from each lane of a warp.
type numbers = [32]float64

func (p *process) logSite(site *gpulog.Site) *logSite {
	if known := p.cache.logSites[site]; known != nil {
		return known
	}

	labels := p.labels(text.Label(site.Format))
	if site.Kind == gpulog.Line {
		labels = p.labels(site.Level.String(), text.Label(site.Label()))
	}
	s := &logSite{Site: site, ref: newRef(labels), nonFiniteRef: newRef(labels)}
	if site.Kind == gpulog.Gauge {
		s.last = p.lastValue(text.Label(site.Format))
	}

	p.cache.logSites[site] = s
	p.chargeCache(entryBytes + labelBytes(labels))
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
		if tally.Alike != 0 {
			p.observeAlike(site, tally)
		}
	}

	p.countRecords("log", read[gpulog.Line])
	p.countRecords("value", read[gpulog.Value]+read[gpulog.Counter]+read[gpulog.Gauge]+read[gpulog.Timer])
	p.countRecords("probe", read[gpulog.Probe])
}

func (p *process) observeValues(site *logSite, values []float64) {
	t := p.tables[catalog.LogValues]
	r := site.ref.in(t, float64(len(values)))
	h := r.histogram(catalog.Value)
	defer t.chargeGrowth(r, h, h.Bytes())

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
	t := p.tables[catalog.LogTimers]
	r := site.ref.in(t, float64(len(times)))
	h := r.histogram(catalog.Durations)
	defer t.chargeGrowth(r, h, h.Bytes())

	for _, nanoseconds := range times {
		if isFinite(nanoseconds) {
			h.Observe(nanoseconds / 1e9)
		}
	}
}

// observeAlike adds a tally whose values lie in one bucket to its site's histogram.
func (p *process) observeAlike(site *logSite, tally gpulog.Tally) {
	observe := func(t *table, column int, value float64) {
		r := site.ref.in(t, float64(tally.Records))
		h := r.histogram(column)
		defer t.chargeGrowth(r, h, h.Bytes())
		h.ObserveN(value, tally.Records)
	}

	switch site.Kind {
	case gpulog.Value:
		observe(p.tables[catalog.LogValues], catalog.Value, tally.Mean())
	case gpulog.Timer:
		observe(p.tables[catalog.LogTimers], catalog.Durations, tally.Mean()/1e9)
	}
}

// isFinite needs one test and not two: subtracting an infinity or a NaN from itself gives NaN.
func isFinite(v float64) bool { return v-v == 0 }

// addTally adds to everything but histograms.
func (p *process) addTally(site *logSite, tally gpulog.Tally) {
	records := float64(tally.Records)
	switch site.Kind {
	case gpulog.Line:
		site.ref.in(p.tables[catalog.LogSites], records).add(catalog.Value, records)
		if site.Level == gpulog.Error {
			p.workload.totals.add(catalog.TotalErrors, records)
		}
	case gpulog.Timer:
		r := site.ref.in(p.tables[catalog.LogTimers], records)
		r.add(catalog.Count, records)
		r.add(catalog.Seconds, tally.Value)
	case gpulog.Value:
		p.addNonFinite(site, tally.NonFinite)
	case gpulog.Counter:
		site.ref.in(p.tables[catalog.LogCounters], records).add(catalog.Value, tally.Value)
		p.addNonFinite(site, tally.NonFinite)
	case gpulog.Gauge:
		if tally.Records > tally.NonFinite {
			p.setLastValue(site.last, tally.Value)
		}
		p.addNonFinite(site, tally.NonFinite)
	}
}

// addNonFinite is called with 0 too, so that the series exists before its first event.
func (p *process) addNonFinite(site *logSite, n uint64) {
	site.nonFiniteRef.in(p.tables[catalog.LogNonFinite], float64(n)).add(catalog.Value, float64(n))
}
