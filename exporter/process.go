package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// process is what the exporter keeps for one producer.
type process struct {
	*Exporter
	source   *gpulog.Process
	workload *workload
	devices  [256]*device
	refs     map[refKey]*ref
	logSites map[*gpulog.Site]*site
	held     map[*row]gpulog.Memory
	capture  *row
	state    gpulog.Capture
}

// refKey names a row in terms of a record's own fields.
type refKey struct {
	table *table
	id    uint32
	sub   uint8
}

func (e *Exporter) newProcess(source *gpulog.Process) *process {
	return &process{
		Exporter: e, source: source, workload: e.workload(source.Workload()),
		refs: map[refKey]*ref{}, logSites: map[*gpulog.Site]*site{}, held: map[*row]gpulog.Memory{},
	}
}

// maxRefs bounds refs, since a process can make graphs without end.
const maxRefs = 1 << 14

// row returns a row of t. labels gives its labels after the workload, and is seldom called.
func (p *process) row(t *table, id uint32, sub uint8, labels func() []string) *row {
	k := refKey{t, id, sub}
	f := p.refs[k]
	if f == nil {
		if len(p.refs) >= maxRefs {
			clear(p.refs)
		}
		f = &ref{labels: append([]string{p.workload.name}, labels()...)}
		p.refs[k] = f
	}
	return f.in(t)
}

func (p *process) countRecords(kind string, n uint64) {
	if n > 0 {
		p.records.row(p.workload.name, kind).values[count] += float64(n)
	}
}

func (p *process) regions(regions []gpulog.Region) {
	var read uint64
	var r *row
	for i := range regions {
		g := &regions[i]
		if g.Flags&gpulog.RegionOpen != 0 {
			continue
		}
		name := func() string { return text.Label(p.source.Name(g.Name)) }
		if r == nil || g.Name != regions[i-1].Name || regions[i-1].Flags&gpulog.RegionOpen != 0 {
			r = p.row(p.regionTimes, g.Name, 0, func() []string { return []string{name()} })
		}
		read += uint64(g.Count)
		r.values[count] += float64(g.Count)
		single := g.Flags&gpulog.RegionFolded == 0
		if g.Flags&gpulog.HasHostTime != 0 {
			r.time(seconds, regionHostHistogram, g.End-g.Start, single)
		}
		if g.Flags&gpulog.HasDeviceTime != 0 {
			r.time(regionDevice, regionDeviceHistogram, g.DeviceTime, single)
		}
		if g.Queued != 0 {
			r.add(regionWait, float64(max(0, g.Start-g.Queued)))
		}
		for d, domain := range gpulog.EnergyDomains {
			if g.Flags&(gpulog.HasEnergy<<d) != 0 {
				p.row(p.energy, g.Name, uint8(d), func() []string { return []string{domain, name()} }).add(count, g.Energy[d])
			}
		}
	}
	p.countRecords("region", read)
}

// time adds to a column of seconds and, for a single reading, to its histogram.
func (r *row) time(total, spread int, ns int64, single bool) {
	if r.add(total, float64(ns)); single {
		r.spread(spread).Observe(float64(ns) / 1e9)
	}
}

// maxMemoryRows bounds the devices that workloads can claim to have.
const maxMemoryRows = 2048

func (p *process) memory(records []gpulog.Memory) {
	for _, m := range records {
		uuid := ""
		if m.Kind == gpulog.DeviceMemory {
			if uuid = analysis.DeviceLabel(p.source, m.Device); len(p.allocated.rows) >= maxMemoryRows {
				uuid = gpulog.Other
			}
		}
		p.hold(p.allocated.row(p.workload.name, uuid, m.Kind.String()), m)
	}
	p.countRecords("memory", uint64(len(records)))
}

// livePeaks is a spare value of an allocated row: the sum of the peaks of the running processes.
const livePeaks = 2

// hold replaces this process's part of a row.
func (p *process) hold(r *row, m gpulog.Memory) {
	if m.PeakOnly == 0 {
		r.add(current, float64(m.Bytes)-float64(p.held[r].Bytes))
	}
	r.values[livePeaks] += float64(m.Peak) - float64(p.held[r].Peak)
	r.values[peak], p.held[r] = max(r.values[peak], r.values[livePeaks]), m
}

func (p *process) losses(losses []gpulog.Loss) {
	for _, l := range losses {
		p.workload.dropped[min(l.Reason, gpulog.Reasons-1)].values[count] += float64(l.Records)
		p.workload.totals.values[totalLostBytes] += float64(l.Bytes)
	}
}

func (p *process) status(s gpulog.Status) {
	// A batch from the middle of a recording's frames has no status of its own.
	if p.capture == nil || s.Capture != p.state && s.Capture != gpulog.NotAttached {
		if p.capture != nil {
			p.capture.values[count]--
		}
		p.state, p.capture = s.Capture, p.running.row(p.workload.name, s.Capture.String())
		p.capture.values[count]++
		if s.Capture == gpulog.Unavailable || s.Capture == gpulog.Yielded {
			p.untimed.row(p.workload.name, s.Capture.String()).values[count]++
		}
	}
	if s.Exit == gpulog.Running {
		return
	}
	p.capture.values[count]--
	if s.Exit == gpulog.Unclean {
		p.workload.totals.values[totalUnclean]++
	}
	for r, m := range p.held {
		if s.Exit != gpulog.Detached {
			m = gpulog.Memory{PeakOnly: m.PeakOnly}
		}
		p.hold(r, m)
	}
}
