package busy

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
)

// AnyClass stands for all classes together. Since they may overlap, its time can be less than the sum of theirs.
const AnyClass = kernelclass.Classes

// classCount includes AnyClass.
const classCount = AnyClass + 1

// streams tells when AnyClass needs a union of its own. While a process has only one stream, the sum does as well.
type streams struct {
	mayOverlap bool
	hasFirst   bool
	first      streamID
}

func (s *streams) watch(b *gpulog.Batch, isLight bool) {
	if s.mayOverlap || isLight || len(b.Busy) > 0 { // estimates and sums have no streams
		s.mayOverlap = true
		return
	}
	if !s.hasFirst && len(b.Work) > 0 {
		s.hasFirst = true
		s.first = streamOf(&b.Work[0])
	}
	for i := range b.Work {
		if streamOf(&b.Work[i]) != s.first {
			s.mayOverlap = true
			return
		}
	}
}
