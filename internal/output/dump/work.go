package dump

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

func describeWork(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i := range b.Work {
		e.setWork(b.Process, &b.Work[i])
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
	if w.Flags&gpulog.SampledNode != 0 {
		e.add("sampled", true)
	}
}
