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
	verdictWeight = 1e4
	launchWeight  = 1e2
	siteWeight    = 1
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

		if result.Total {
			p.tables[catalog.TraceTotals].row(weightOf(result), labels).add(catalog.Value, result.Value)
		} else {
			p.tables[catalog.TraceLast].row(weightOf(result), labels).set(catalog.Value, result.Value)
		}
	}
}

func weightOf(result *gpulog.Result) float64 {
	switch {
	case result.Note != "":
		return verdictWeight
	case result.Site == "":
		return launchWeight
	default:
		return siteWeight
	}
}
