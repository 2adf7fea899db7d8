package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/graphsplit"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/codes"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// addWork takes a batch's work. The splitter gets the graphs that were timed whole, and their sampled nodes.
func (p *process) addWork(work []gpulog.Work, graphs *graphsplit.Splitter) {
	var read [codes.WorkKinds]uint64
	var covered coverageByKind
	var byClass timeByClass
	var d *device // of the last kernel, since the next is mostly on the same
	for i := 0; i < len(work); i++ {
		if d != nil {
			taken, sums := d.addUsualKernels(work[i:], &byClass)
			read[gpulog.Kernel] += sums.launches
			covered[gpulog.Kernel].addMeasured(sums)
			i += taken
			if i == len(work) {
				break
			}
		}

		w := &work[i]
		read[w.Kind] += analysis.RecordsIn(p.source, w)
		switch {
		case w.Kind > gpulog.Graph:
			if w.Kind.FromQUDA() {
				p.addQUDA(w)
			}
			continue
		case w.Flags&gpulog.SampledNode != 0: // its graph counts as a whole
			graphs.AddNode(p.source, w)
			continue
		case w.Kind == gpulog.Kernel:
			if d == nil || d.index != w.Device {
				d = p.device(w.Device)
			}
			p.addKernel(d, w)
			byClass[p.classes.FineOf(w.Name)] += uint64(w.Duration())
		case w.Kind == gpulog.Copy:
			p.addCopy(w)
		case w.Flags&gpulog.Split != 0: // its nodes count
			p.addGraph(w)
			continue
		default:
			p.addGraph(w)
			graphs.AddLaunch(w)
		}

		covered[w.Kind].addWork(w)
		p.workload.totals.add(catalog.TotalUntimedLaunches, float64(w.UntimedLaunches()))
	}

	p.addKernelSums(covered[gpulog.Kernel].all)
	p.addClassTime(&byClass)
	p.addCoverage(&covered)
	for kind, n := range read {
		p.countRecords(gpulog.WorkKind(kind).String(), n)
	}
}

// addSamples takes the launches that light timers timed. Their counts and their time are in the batch's work.
func (p *process) addSamples(samples []gpulog.Sample) {
	var read uint64
	var covered coverageByKind
	for i := range samples {
		s := &samples[i]
		if s.Work.Kind > gpulog.Graph || s.Weight == 0 {
			continue
		}
		read += s.Timed()
		covered[s.Work.Kind].addSample(s)
		if s.Work.Kind == gpulog.Kernel {
			p.addKernelSample(s)
		}
	}
	p.addCoverage(&covered)
	p.countRecords("sample", read)
}

// addLaunches adds a record to the row of a kernel or a graph.
func (r *row) addLaunches(w *gpulog.Work, untimedColumn int) {
	r.add(catalog.Count, float64(w.Count))
	r.add(catalog.Seconds, float64(w.Duration()))
	if untimed := w.UntimedLaunches(); untimed > 0 {
		r.add(untimedColumn, float64(untimed))
	}
	r.awaitsTime = awaitsTime(w)
}

// awaitsTime reports a record that counts launches whose time is yet to come. It says nothing of their weight.
func awaitsTime(w *gpulog.Work) bool {
	return w.Flags&(gpulog.Estimated|gpulog.Untimed) == gpulog.Estimated && w.Duration() == 0
}

func (p *process) addCopy(w *gpulog.Work) {
	nanoseconds := float64(w.Duration())
	r := p.cachedRow(refKey{table: catalog.Copies, variant: uint8(w.Direction)}, nanoseconds, func() []string {
		return []string{w.Direction.String()}
	})
	r.add(catalog.Count, float64(w.Bytes))
	r.add(catalog.Seconds, nanoseconds)
	r.add(catalog.CopyOperations, float64(w.Count))

	// A source that has stacks marks pageable copies too. In any other, a copy with no mark need not be pinned.
	crossesBus := w.Direction == gpulog.HostToDevice || w.Direction == gpulog.DeviceToHost
	switch {
	case !crossesBus:
	case w.Pageable != 0:
		r.addPageable(w)
	case stacks.HasAny(p.source):
		r.addPageable(&gpulog.Work{})
	}
}

func (r *row) addPageable(w *gpulog.Work) {
	r.add(catalog.PageableOperations, float64(w.Count))
	r.add(catalog.PageableBytes, float64(w.Bytes))
	r.add(catalog.PageableSeconds, float64(w.Duration()))
}

func (p *process) addBusyTime(gains []busy.Gain) {
	for _, gain := range gains {
		uuid := analysis.DeviceLabel(p.source, gain.Device)
		labels := p.labels(gain.Class.String(), uuid, text.Label(p.source.Rank()))
		nanoseconds := float64(gain.Nanoseconds)
		p.tables[catalog.Busy].row(nanoseconds, labels).add(catalog.Value, nanoseconds)
	}
}
