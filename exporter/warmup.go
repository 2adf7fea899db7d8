package exporter

import (
	"iter"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/graphsplit"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/warmup"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// warmUpTables has, for some of the tables, the part of their sums that fell in a warm-up. Only totals show it.
type warmUpTables map[catalog.ID]*history

// warmUpFinder is like a finder of the live tables.
func (e *Exporter) warmUpFinder(id catalog.ID) rowFinder {
	if e.warmUp[id] == nil {
		e.warmUp[id] = newHistory(e.tables[id].layout, e.options)
	}
	return e.warmUp[id].namedRow
}

// addWarmUp takes what a batch has shown to be warm-up. The live tables have all of it already.
func (p *process) addWarmUp(found *analysis.Findings) {
	gain := found.WarmUp.Gain()
	if gain.Length > 0 {
		r := p.stepsRow(0, p.tables[catalog.Steps].row)
		r.set(catalog.StepWarmUp, max(r.values[catalog.StepWarmUp], gain.Length.Seconds()))
	}
	if gain.Steps.Count > 0 {
		p.addSteps(gain.Steps, p.warmUpFinder(catalog.Steps))
	}
	for work, sum := range gain.Work {
		p.addWarmUpWork(work, sum)
	}
	for _, s := range gain.Stretches {
		p.addStretch(s, found, p.warmUpFinder)
	}
}

func (p *process) addWarmUpWork(work warmup.Work, sum warmup.Sum) {
	nanoseconds := float64(sum.Nanoseconds)
	addTo := func(id catalog.ID, labels []string) {
		r := p.warmUpFinder(id)(nanoseconds, labels)
		r.add(catalog.Count, float64(sum.Launches))
		r.add(catalog.Seconds, nanoseconds)
	}

	if work.Kind == gpulog.Graph {
		addTo(catalog.Graphs, p.labels(kernelname.GraphLabel(work.ID)))
		p.warmUpGraphs[work.ID] += nanoseconds
		return
	}
	kernel := kernelname.Of(p.source.Name(work.ID)).Label
	addTo(catalog.Kernels, p.kernelLabels(p.workload.name, analysis.DeviceLabel(p.source, work.Device), kernel))
	addTo(catalog.AllKernels, p.labels())
	if nanoseconds > 0 {
		class := p.classes.FineOf(work.ID).String()
		p.warmUpFinder(catalog.KernelClasses)(nanoseconds, p.labels(class)).add(catalog.Value, nanoseconds)
	}
}

// inWarmUp takes all the time of some graphs, and yields the part that fell in the warm-up, split in the same way.
func (p *process) inWarmUp(splits iter.Seq[graphsplit.Split]) iter.Seq[graphsplit.Split] {
	return func(yield func(graphsplit.Split) bool) {
		for split := range splits {
			nanoseconds := p.warmUpGraphs[split.Graph]
			if nanoseconds > 0 && !yield(shrink(split, nanoseconds)) {
				return
			}
		}
	}
}

func shrink(split graphsplit.Split, nanoseconds float64) graphsplit.Split {
	whole := split.Unsplit
	for _, part := range split.Parts {
		whole += part.Nanoseconds
	}
	share := min(1, nanoseconds/whole)

	shrunk := graphsplit.Split{Graph: split.Graph, Parts: slices.Clone(split.Parts), Unsplit: split.Unsplit * share}
	for i := range shrunk.Parts {
		shrunk.Parts[i].Nanoseconds *= share
	}
	return shrunk
}

// keepWarmUpSplits is keepSplits for the warm-up.
func (p *process) keepWarmUpSplits(splits iter.Seq[graphsplit.Split]) {
	p.addSplits(p.inWarmUp(splits), p.warmUpFinder)
	for split := range splits {
		delete(p.warmUpGraphs, split.Graph)
	}
}

// warmUpFamilies returns the warm-up's part of some totals, which must have been settled. What is "other" in those is
// so here too, so each series can be taken from the one with the same labels.
func (e *Exporter) warmUpFamilies(whole *tableSet) []*dto.MetricFamily {
	var parts tableSet
	for id := range catalog.WarmUpColumns {
		parts[id] = whole[id].newSum(noCap)
	}
	for id, h := range e.warmUp {
		for _, r := range slices.Concat(h.shown, h.candidates) {
			parts[id].absorb(r, whole[id].shownAs(r.labels))
		}
	}
	finderOf := func(id catalog.ID) rowFinder {
		return func(weight float64, labels []string) *row { return parts[id].row(weight, whole[id].shownAs(labels)) }
	}
	for _, p := range e.processes {
		p.addSplits(p.inWarmUp(p.graphs.Total()), finderOf)
	}

	var families []*dto.MetricFamily
	for id, columns := range catalog.WarmUpColumns {
		parts[id].settle(time.Now(), neverEnded)
		snapshot := parts[id].snapshot()
		for _, column := range columns {
			family := snapshot[column]
			family.Help = new("The part of " + family.GetName() + " that fell in the warm-up.")
			family.Name = new(catalog.WarmUpName(family.GetName()))
			families = append(families, family)
		}
	}
	return families
}

// shownAs returns the labels of the series that has the values of a row.
func (t *table) shownAs(labels []string) []string {
	if r := t.rows[rowKey(labels)]; r != nil && r.state == placed {
		return labels
	}
	return t.otherLabels(labels)
}
