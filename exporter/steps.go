package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

func (p *process) addSteps(steps gpulog.Steps, find rowFinder) {
	if steps == (gpulog.Steps{}) {
		return
	}
	r := p.stepsRow(float64(steps.Nanoseconds), find)
	r.add(catalog.StepCount, float64(steps.Count))
	r.add(catalog.StepSeconds, float64(steps.Nanoseconds))
}

func (p *process) stepsRow(weight float64, find rowFinder) *row {
	return find(weight, p.labels(text.Label(p.source.Rank())))
}
