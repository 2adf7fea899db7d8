package analysis

import "github.com/gpuexporter/gpu-exporter/gpulog"

// TimeOf returns when a batch was read. A saved log does not say, and nor do the first parts of a recording's large
// batch. There the end of the last launch stands in, or 0 if there is none.
func TimeOf(b *gpulog.Batch) int64 {
	if b.Time != 0 {
		return b.Time
	}

	var end int64
	for i := len(b.Work) - 1; i >= 0 && end == 0; i-- {
		end = endOf(&b.Work[i])
	}
	if last := len(b.Samples) - 1; last >= 0 {
		end = max(end, endOf(&b.Samples[last].Work))
	}
	return end
}

// endOf returns 0 for a sum or an estimate, whose End is a duration.
func endOf(w *gpulog.Work) int64 {
	if w.Flags&gpulog.Folded != 0 {
		return 0
	}
	return w.End
}

// RecordsIn returns how many of its producer's records w stands for. That is none for what a reader has made itself:
// graph launches from their nodes, and work from counters.
func RecordsIn(p *gpulog.Process, w *gpulog.Work) uint64 {
	const neverCame = gpulog.Untimed | gpulog.Folded // in a pool, these may be sums of records that did

	if w.Flags&(gpulog.Derived|gpulog.Estimated) != 0 || w.Flags&neverCame == neverCame && !p.IsPool() {
		return 0
	}
	return uint64(w.Count)
}
