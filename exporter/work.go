package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/codes"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

func (p *process) addWork(work []gpulog.Work) {
	var read [codes.WorkKinds]uint64
	var all kernelSums
	var d *device // of the last kernel, since the next is mostly on the same
	for i := 0; i < len(work); i++ {
		if d != nil {
			taken, sums := d.addUsualKernels(work[i:])
			read[gpulog.Kernel] += sums.launches
			all.launches += sums.launches
			all.nanoseconds += sums.nanoseconds
			i += taken
			if i == len(work) {
				break
			}
		}

		w := &work[i]
		if w.Flags&gpulog.Derived == 0 {
			read[w.Kind] += uint64(w.Count)
		}

		switch w.Kind {
		case gpulog.Kernel:
			if d == nil || d.index != w.Device {
				d = p.device(w.Device)
			}
			p.addKernel(d, w)
			if w.Flags&gpulog.SampledNode == 0 {
				all.add(w)
			}
		case gpulog.Copy:
			p.addCopy(w)
		case gpulog.Graph:
			p.addGraph(w)
		default:
			if w.Kind.FromQUDA() {
				p.addQUDA(w)
			}
			continue
		}

		if isUntimedLaunch(w) {
			p.workload.totals.add(catalog.TotalUntimedLaunches, float64(w.Count))
		}
	}

	p.addKernelSums(all)
	for kind, n := range read {
		p.countRecords(gpulog.WorkKind(kind).String(), n)
	}
}

// isUntimedLaunch reports whether w's missing time is missing from the totals. A sampled node's is not, since its
// graph counts as a whole, and nor is a split graph's, since its nodes count.
func isUntimedLaunch(w *gpulog.Work) bool {
	return w.Flags&gpulog.Untimed != 0 && w.Flags&(gpulog.SampledNode|gpulog.Split) == 0
}

func (p *process) addCopy(w *gpulog.Work) {
	nanoseconds := float64(w.Duration())
	if w.Flags&gpulog.SampledNode != 0 {
		r := p.cachedRow(refKey{table: catalog.SampledNodes, variant: uint8(w.Direction)}, nanoseconds, func() []string {
			return []string{kernelname.OfWork(p.source, w).Label}
		})
		r.add(catalog.Value, nanoseconds)
		return
	}

	r := p.cachedRow(refKey{table: catalog.Copies, variant: uint8(w.Direction)}, nanoseconds, func() []string {
		return []string{w.Direction.String()}
	})
	r.add(catalog.Count, float64(w.Bytes))
	r.add(catalog.Seconds, nanoseconds)
}

func (p *process) addGraph(w *gpulog.Work) {
	nanoseconds := float64(w.Duration())
	r := p.cachedRow(refKey{table: catalog.Graphs, id: w.Graph}, nanoseconds, func() []string {
		return []string{kernelname.GraphLabel(w.Graph)}
	})
	r.add(catalog.Count, float64(w.Count))
	r.add(catalog.Seconds, nanoseconds)

	if w.Flags&gpulog.Split == 0 {
		unsplit := p.cachedRow(refKey{table: catalog.UnsplitGraphs}, nanoseconds, func() []string { return nil })
		unsplit.add(catalog.Value, nanoseconds)
	}
}

func (p *process) addBusyTime(gains []busy.Gain) {
	for _, gain := range gains {
		uuid := analysis.DeviceLabel(p.source, gain.Device)
		labels := p.labels(gain.Class.String(), uuid, text.Label(p.source.Rank()))
		nanoseconds := float64(gain.Nanoseconds)
		p.tables[catalog.Busy].row(nanoseconds, labels).add(catalog.Value, nanoseconds)
	}
}
