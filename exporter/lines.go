package exporter

import "github.com/gpuexporter/gpu-exporter/internal/analysis"

// addLines takes the time that a batch has added to each stack.
func (p *process) addLines(*analysis.Findings) {}
