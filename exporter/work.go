package exporter

import (
	"regexp"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/occupancy"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// The kinds of busy time.
const (
	computing = iota
	communicating
	copying
	activities
)

var (
	activityNames = [activities]string{"compute", "communication", "copy"}
	// communication matches NCCL, RCCL, MSCCL, NVSHMEM and DeepEP, and vLLM's own all-reduce.
	communication = regexp.MustCompile(`(?i)nccl|rccl|msccl|nvshmem|deep_ep::|cross_device_reduce`)
)

// device is one of a process's devices.
type device struct {
	index   uint8
	uuid    string
	limits  occupancy.Limits
	kernels []*kernel // by name id
	busy    [activities]union
}

// kernel has what each of its records needs in its first cache line.
type kernel struct {
	row      *row
	spread   *histogram.Histogram
	epoch    int // of row, spread and the row's occupancy
	shape    shape
	activity uint8
	labels   []string
	sampled  ref
}

type shape struct {
	block     [3]uint16
	registers uint16
	shared    uint32
}

func (p *process) device(index uint8) *device {
	d := p.devices[index]
	if d == nil {
		d = &device{index: index}
		p.devices[index] = d
	}
	if d.uuid != p.source.UUID(index) || d.kernels == nil { // its facts may come after its first work
		d.uuid, d.limits, d.kernels = p.source.UUID(index), occupancy.LimitsOf(p.source.Devices[index]), []*kernel{}
	}
	return d
}

func (p *process) newKernel(d *device, id uint32) *kernel {
	name := kernelname.Of(p.source.Name(id))
	k := &kernel{
		labels:  p.kernelLabels(p.workload.name, analysis.DeviceLabel(p.source, d.index), name.Label),
		sampled: ref{labels: []string{p.workload.name, name.Label}},
	}
	matches := func(re *regexp.Regexp) bool { return re.MatchString(name.Full) }
	if matches(communication) || slices.ContainsFunc(p.options.Communication, matches) {
		k.activity = communicating
	}
	if int(id) < p.source.Names() {
		d.kernels = append(d.kernels, make([]*kernel, max(0, int(id)+1-len(d.kernels)))...)
		d.kernels[id] = k
	}
	return k
}

func (p *process) work(work []gpulog.Work) {
	var read [gpulog.WorkKinds]uint64
	var used []*device
	var d *device
	for i := range work {
		w := &work[i]
		if d == nil || d.index != w.Device {
			if d = p.device(w.Device); !slices.Contains(used, d) {
				used = append(used, d)
			}
		}
		if w.Flags&gpulog.Derived == 0 {
			read[w.Kind] += uint64(w.Count)
		}
		if w.Flags&(gpulog.Untimed|gpulog.Sampled|gpulog.Split) == gpulog.Untimed && w.Kind < gpulog.Modeled {
			p.workload.totals.values[totalUntimed] += float64(w.Count)
		}
		switch w.Kind {
		case gpulog.Kernel:
			p.kernel(d, w)
		case gpulog.Copy:
			p.copy(d, w)
		case gpulog.Graph:
			p.graph(d, w)
		default:
			p.model(w)
		}
	}
	for _, d := range used {
		for a := range d.busy {
			if ns := d.busy[a].settle(); ns > 0 {
				p.busy.row(p.workload.name, activityNames[a], analysis.DeviceLabel(p.source, d.index), text.Label(p.source.Rank())).add(count, float64(ns))
			}
		}
	}
	for kind, n := range read {
		p.countRecords(gpulog.WorkKind(kind).String(), n)
	}
}

// kernel is the hot path: it allocates nothing and looks nothing up.
func (p *process) kernel(d *device, w *gpulog.Work) {
	var k *kernel
	if int(w.Name) < len(d.kernels) {
		k = d.kernels[w.Name]
	}
	if k == nil {
		k = p.newKernel(d, min(w.Name, uint32(p.source.Names())))
	}
	ns := float64(w.End - w.Start)
	if w.Flags&gpulog.Sampled != 0 {
		k.sampled.in(p.sampled).values[count] += ns
		return
	}
	if k.epoch != p.kernels.epoch {
		k.row, k.epoch, k.spread = p.kernels.row(k.labels...), p.kernels.epoch, nil
	}
	r := k.row
	r.values[count] += float64(w.Count)
	r.values[seconds] += ns
	d.busy[k.activity].add(w)
	if w.Queued != 0 {
		r.add(kernelWait, float64(max(0, w.Start-w.Queued)))
	}
	if w.Flags&(gpulog.Folded|gpulog.Untimed) != 0 {
		return
	}
	if k.spread == nil || k.shape.block != w.Block || k.shape.registers != w.Registers || k.shape.shared != w.Shared {
		k.spread, k.shape = r.spread(kernelHistogram), shape{w.Block, w.Registers, w.Shared}
		if occupancy, known := d.limits.Of(w); known {
			r.set(kernelOccupancy, occupancy)
		}
	}
	k.spread.Observe(ns / 1e9)
}

func (p *process) copy(d *device, w *gpulog.Work) {
	if w.Flags&gpulog.Sampled != 0 {
		p.row(p.sampled, 0, uint8(w.Direction), func() []string { return []string{enrich.WorkName(p.source, w).Label} }).add(count, float64(w.Duration()))
		return
	}
	r := p.row(p.copies, 0, uint8(w.Direction), func() []string { return []string{w.Direction.String()} })
	r.values[count] += float64(w.Bytes)
	r.values[seconds] += float64(w.Duration())
	d.busy[copying].add(w)
}

func (p *process) graph(d *device, w *gpulog.Work) {
	r := p.row(p.graphs, w.Graph, 0, func() []string { return []string{kernelname.GraphLabel(w.Graph)} })
	r.values[count] += float64(w.Count)
	r.values[seconds] += float64(w.Duration())
	if w.Flags&gpulog.Split == 0 {
		p.row(p.unsplit, 0, 0, func() []string { return nil }).values[count] += float64(w.Duration())
		d.busy[computing].add(w)
	}
}

func (p *process) model(w *gpulog.Work) {
	r := p.row(p.modeled[w.Kind-gpulog.Modeled], w.Name, 0, func() []string {
		key := enrich.ParseKey(p.source.Name(w.Name))
		return []string{text.Label(key.Volume), enrich.WorkName(p.source, w).Label, text.Label(key.Aux)}
	})
	if w.Kind == gpulog.Tuned {
		if w.Flags&gpulog.Untimed == 0 {
			r.set(count, float64(w.Duration())/1e9/float64(max(1, w.Count)))
		}
		return
	}
	r.values[count] += float64(w.Count)
	r.values[seconds] += float64(w.Duration())
}
