package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/occupancy"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/lists"
	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
)

// device is one of a process's devices.
type device struct {
	index   uint8
	uuid    string
	limits  occupancy.Limits
	kernels []*kernel // indexed by the name's id; nil where none has run
}

// kernel is one kernel of a workload, whose ranks share it. What each record needs comes first, in one cache line.
type kernel struct {
	shape     shape // of the launch that set the row's occupancy
	class     kernelclass.Fine
	durations *histogram.Histogram // of ref's row; nil if no timed launch has come since the last scrape
	ref       rowRef

	key   *kernelKey
	users int // the places that devices have for it
}

type kernelKey struct {
	workload, uuid, label string
	class                 kernelclass.Fine
	limits                occupancy.Limits
}

func (k *kernel) bytes() int { return kernelBytes + len(k.key.label) }

// shape is what a launch's occupancy depends on.
type shape struct {
	block     [3]uint16
	registers uint16
	shared    uint32
}

func (s *shape) fits(w *gpulog.Work) bool {
	return s.block == w.Block && s.registers == w.Registers && s.shared == w.Shared
}

// device returns a device. It starts afresh when the device's facts arrive, which may be after its first work.
func (p *process) device(index uint8) *device {
	uuid := p.source.UUID(index)
	d := p.cache.devices[index]
	if d != nil && d.uuid == uuid {
		return d
	}
	if d != nil {
		p.releaseKernels(d)
	}

	d = &device{index: index, uuid: uuid, limits: occupancy.LimitsOf(p.source.Devices[index])}
	p.cache.devices[index] = d
	p.chargeCache(entryBytes)
	return d
}

func (e *Exporter) kernelLabels(workload, uuid, kernel string) []string {
	if e.options.KernelsByDevice {
		return []string{workload, uuid, kernel}
	}
	return []string{workload, kernel}
}

func (p *process) addKernelSums(sums launchSums) {
	if sums != (launchSums{}) {
		r := p.row(catalog.AllKernels)
		r.add(catalog.Count, float64(sums.launches))
		r.add(catalog.Seconds, float64(sums.nanoseconds))
	}
}

// addUsualKernels is the hot path. It takes records for as long as they are plain launches on d, of kernels that have
// run with the same shape since the last scrape.
func (d *device) addUsualKernels(work []gpulog.Work, byClass *timeByClass) (taken int, sums launchSums) {
	for i := range work {
		w := &work[i]
		isPlain := w.Kind == gpulog.Kernel && w.Flags == 0 && w.Queued == 0
		if !isPlain || w.Device != d.index || int(w.Name) >= len(d.kernels) {
			return i, sums
		}
		k := d.kernels[w.Name]
		if k == nil || k.durations == nil || !k.ref.row.touched || !k.shape.fits(w) {
			return i, sums
		}

		r := k.ref.row
		nanoseconds := float64(w.Duration())
		r.weight += nanoseconds
		r.values[catalog.Count] += float64(w.Count)
		r.values[catalog.Seconds] += nanoseconds
		r.values[catalog.KernelMeasured] += nanoseconds
		sums.add(w)
		byClass[k.class] += uint64(w.Duration())
		k.durations.Observe(nanoseconds / 1e9)
	}
	return len(work), sums
}

// addKernel takes any record of a kernel but a sampled node's.
func (p *process) addKernel(d *device, w *gpulog.Work) {
	nanoseconds := float64(w.Duration())
	k, r := p.kernelRow(d, w, nanoseconds)
	r.addLaunches(w, catalog.KernelUntimed)
	if w.Flags&gpulog.Estimated != 0 { // the rest comes from its samples
		return
	}

	r.add(catalog.KernelMeasured, nanoseconds)
	if w.Queued != 0 {
		r.add(catalog.KernelWait, float64(max(0, w.Start-w.Queued)))
	}
	switch {
	case w.Flags&gpulog.Untimed != 0:
	case w.Flags&gpulog.Folded == 0:
		k.observe(r, w, d.limits, nanoseconds/1e9, 1)
	case w.Flags&gpulog.Alike != 0:
		k.observe(r, w, d.limits, w.MeanSeconds(), uint64(w.Count))
	default:
		r.add(catalog.KernelUnbinned, float64(w.Count))
	}
}

func (p *process) addKernelSample(s *gpulog.Sample) {
	d := p.device(s.Work.Device)
	k, r := p.kernelRow(d, &s.Work, 0) // the estimated work gives the row its weight
	r.add(catalog.KernelMeasured, float64(s.TimedNanoseconds()))
	if s.InHistogram() {
		k.observe(r, &s.Work, d.limits, s.Seconds(), s.Launches())
	} else {
		r.add(catalog.KernelUnbinned, float64(s.Launches()))
	}
}

// kernelRow returns a record's kernel, and its row for a record of some weight.
func (p *process) kernelRow(d *device, w *gpulog.Work, weight float64) (*kernel, *row) {
	var k *kernel
	if int(w.Name) < len(d.kernels) {
		k = d.kernels[w.Name]
	}
	if k == nil {
		k = p.newKernel(d, w)
	}

	if !k.ref.row.touched {
		k.durations = nil
	}
	return k, k.ref.in(p.tables[catalog.Kernels], weight)
}

// observe counts launches of one length, with the shape of w, in the kernel's row.
func (k *kernel) observe(r *row, w *gpulog.Work, limits occupancy.Limits, seconds float64, launches uint64) {
	if k.durations == nil || !k.shape.fits(w) {
		k.reshape(r, w, limits)
	}
	k.durations.ObserveN(seconds, launches)
}

// reshape sets the occupancy in the kernel's row to that of w, and finds its histogram.
func (k *kernel) reshape(r *row, w *gpulog.Work, limits occupancy.Limits) {
	k.shape = shape{block: w.Block, registers: w.Registers, shared: w.Shared}
	k.durations = r.histogram(catalog.Durations)
	if r.state == unnamed { // it shows no gauges
		return
	}
	if ratio, known := limits.Of(w); known {
		r.set(catalog.KernelOccupancy, ratio)
	}
}

// newKernel returns the kernel for a launch whose name d does not have yet.
func (p *process) newKernel(d *device, w *gpulog.Work) *kernel {
	id := w.Name
	name := p.source.Name(id)
	if name == gpulog.Other || !p.admitsKernel(w) { // a later launch may have more luck, so the id's place stays free
		id = 0
		name = gpulog.Other
	}
	added := lists.Lengthen(&d.kernels, int(id)+1)
	if added > 0 {
		p.chargeCache(added * pointerBytes)
	}

	if d.kernels[id] == nil {
		d.kernels[id] = p.sharedKernel(d, kernelname.Of(name).Label, p.classes.FineOf(id))
	}
	return d.kernels[id]
}

func (p *process) sharedKernel(d *device, label string, class kernelclass.Fine) *kernel {
	key := kernelKey{workload: p.workload.name, label: label, class: class, limits: d.limits}
	if p.options.KernelsByDevice {
		key.uuid = analysis.DeviceLabel(p.source, d.index)
	}

	k := p.kernels[key]
	if k == nil {
		k = &kernel{class: class, ref: newRef(p.kernelLabels(key.workload, key.uuid, label))}
		k.key = new(key)
		p.kernels[key] = k
		p.chargeCaches(k.bytes())
	}
	k.users++
	return k
}

// releaseKernels forgets those of a device's kernels that no other has.
func (e *Exporter) releaseKernels(d *device) {
	for _, k := range d.kernels {
		if k == nil {
			continue
		}
		k.users--
		if k.users == 0 {
			delete(e.kernels, *k.key)
			e.cacheMemory.Give(k.bytes())
		}
	}
	if len(e.kernels) == 0 { // a map never shrinks
		e.kernels = map[kernelKey]*kernel{}
	}
}
