package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

func (p *process) results(b *gpulog.Batch) {
	for _, r := range b.Results {
		labels := []string{p.workload.name, text.Label(r.Analysis), text.Label(r.Measure), enrich.ResultKernel(b, &r), text.Label(r.Site)}
		var row *row
		if r.Total {
			row = p.traceTotals.row(labels...)
			row.add(count, r.Value)
		} else {
			row = p.traceLast.row(labels...)
			row.set(count, r.Value)
		}
		// These figures have no common unit, so rows earn series by how often they come:
		// first those with a verdict, then those of whole launches.
		switch {
		case r.Note != "":
			row.values[resultMerit] += 1e4
		case r.Site == "":
			row.values[resultMerit] += 1e2
		default:
			row.values[resultMerit]++
		}
	}
}

// resultMerit is a spare value of a result's row.
const resultMerit = 1
