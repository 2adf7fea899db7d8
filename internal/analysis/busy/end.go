package busy

import "github.com/gpuexporter/gpu-exporter/gpulog"

// LastEnd returns up to when a batch tells of a device's work, or 0. Records come nearly in order, so it looks at all
// the samples but only the last few records of work.
func LastEnd(b *gpulog.Batch, device uint8, lookBack int) int64 {
	var end int64
	note := func(w *gpulog.Work) {
		if w.Device == device && w.Flags&(gpulog.Folded|gpulog.Untimed) == 0 {
			end = max(end, w.End)
		}
	}

	for i := max(0, len(b.Work)-lookBack); i < len(b.Work); i++ {
		note(&b.Work[i])
	}
	for i := range b.Samples {
		note(&b.Samples[i].Work)
	}
	return end
}
