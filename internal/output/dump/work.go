package dump

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

func describeWork(b *gpulog.Batch, e *entry, write func(*entry)) {
	readAt := analysis.TimeOf(b)
	for i := range b.Work {
		w := &b.Work[i]
		if w.Flags&gpulog.Estimated != 0 {
			e.setEstimate(b.Process, w, readAt)
		} else {
			e.setWork(b.Process, w)
		}
		write(e)
	}
}

// setEstimate shows what a kernel, a direction of copies or a graph had gained when its batch was read.
func (e *entry) setEstimate(p *gpulog.Process, w *gpulog.Work, readAt int64) {
	e.reset(w.Kind.String(), kernelname.OfWork(p, w).Label, readAt)
	e.track = track{shows: estimatesOnDevice, device: w.Device}
	if w.Duration() > 0 { // otherwise its launches get their time from a later record, if at all
		e.duration = w.Duration()
	}

	e.add("estimated", true)
	e.add("device", int64(w.Device))
	e.add("count", int64(w.Count))
	e.addUnlessZero("bytes", int64(w.Bytes))
	e.addUnlessZero("graph", int64(w.Graph))
	e.addUnlessZero("untimed_launches", int64(w.UntimedLaunches()))
	e.addPageable(w)
}

func (e *entry) addPageable(w *gpulog.Work) {
	if w.Pageable != 0 {
		e.add("pageable", true)
	}
}

// describeSamples gives samples a kind of their own, since their launches and time are in the estimates too.
func describeSamples(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i := range b.Samples {
		s := &b.Samples[i]
		e.setWork(b.Process, &s.Work)
		e.kind = "sample"
		e.track.shows = samplesOnStream
		if s.Work.Flags&gpulog.Folded != 0 {
			e.duration = s.Nanoseconds() / int64(max(1, s.Weight))
		}

		e.add("of", s.Work.Kind.String())
		e.add("weight", int64(s.Weight))
		write(e)
	}
}

func describeGraphKernels(b *gpulog.Batch, e *entry, write func(*entry)) {
	readAt := analysis.TimeOf(b)
	for _, k := range b.GraphKernels {
		e.reset("graph_kernel", kernelname.Of(b.Process.Name(k.Name)).Label, readAt)
		e.add("graph", int64(k.Graph))
		e.add("nodes", int64(k.Nodes))
		write(e)
	}
}

func (e *entry) setWork(p *gpulog.Process, w *gpulog.Work) {
	e.reset(w.Kind.String(), kernelname.OfWork(p, w).Label, w.Start)
	if w.Flags&gpulog.Untimed == 0 {
		e.duration = w.Duration()
	}

	e.track = track{shows: workOnStream, device: w.Device, id: w.Stream}
	if w.Kind == gpulog.Graph {
		e.track.shows = graphsOnStream
	}

	if w.Kind.FromQUDA() {
		e.addQUDA(p, w)
	} else {
		e.add("device", int64(w.Device))
		e.add("stream", int64(w.Stream))
	}

	if w.Block[0] != 0 {
		e.add("grid", lines.Triple(w.Grid))
		e.add("block", lines.Triple(w.Block))
	}
	e.addCount(w.Count)
	e.addUnlessZero("registers", int64(w.Registers))
	e.addUnlessZero("shared_bytes", int64(w.Shared))
	e.addUnlessZero("bytes", int64(w.Bytes))
	e.addUnlessZero("launch", int64(w.Launch))
	e.addUnlessZero("graph", int64(w.Graph))
	e.addUnlessZero("region", regionID(w.Region))
	e.addWait(w.Queued, w.Submitted)
	if w.Flags&gpulog.Untimed != 0 {
		e.add("untimed", true)
	}
	if w.Flags&gpulog.SampledNode != 0 {
		e.add("sampled", true)
	}
	e.addPageable(w)
	e.addLine(w.Stack)
}
