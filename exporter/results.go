package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// The trace generators' figures have no common unit, so their rows are ranked by how often they come, with these
// weights.
const (
	verdictPriority = 1e4
	launchPriority  = 1e2
	sitePriority    = 1
)

func (p *process) addResults(b *gpulog.Batch) {
	for i := range b.Results {
		result := &b.Results[i]
		labels := []string{
			p.workload.name,
			text.Label(result.Analysis),
			text.Label(result.Measure),
			kernelname.ResultLabel(b, result),
			text.Label(result.Site),
		}

		var r *row
		if result.Total {
			r = p.tables[catalog.TraceTotals].row(labels...)
			r.add(catalog.Value, result.Value)
		} else {
			r = p.tables[catalog.TraceLast].row(labels...)
			r.set(catalog.Value, result.Value)
		}
		r.values[catalog.TracePriority] += priorityOf(result)
	}
}

func priorityOf(result *gpulog.Result) float64 {
	switch {
	case result.Note != "":
		return verdictPriority
	case result.Site == "":
		return launchPriority
	default:
		return sitePriority
	}
}
