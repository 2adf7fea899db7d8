package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/codes"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// workload is all the processes with one name. Its rows exist from zero and never expire, so that increase() sees
// their first event.
type workload struct {
	name    string // its label
	totals  *row
	dropped [codes.Reasons]*row
}

// workload returns the workload with a name. There are at most as many as kernels, and one more for the rest.
func (e *Exporter) workload(name string) *workload {
	name = text.Label(name)
	if e.workloads[name] == nil && len(e.workloads) >= e.options.MaxKernels {
		name = gpulog.Other
	}
	if e.workloads[name] == nil {
		e.workloads[name] = e.newWorkload(name)
	}
	return e.workloads[name]
}

func (e *Exporter) newWorkload(name string) *workload {
	w := &workload{name: name, totals: e.tables[catalog.Totals].row(name)}
	for reason := range codes.Reasons {
		w.dropped[reason] = e.tables[catalog.Dropped].row(name, reason.String())
	}
	e.tables[catalog.LogNonFinite].row(name, gpulog.Other)
	return w
}

func (w *workload) addLosses(losses []gpulog.Loss) {
	for _, loss := range losses {
		reason := min(loss.Reason, codes.Reasons-1) // a later version may have more reasons
		w.dropped[reason].add(catalog.Value, float64(loss.Records))
		w.totals.add(catalog.TotalLostBytes, float64(loss.Bytes))
	}
}
