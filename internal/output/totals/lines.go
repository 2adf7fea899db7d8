package totals

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
)

const linesFamily = "gpu_line_kernel_seconds_total"

// HotLine is the line from which a kernel has had the most time.
type HotLine struct {
	Label string
	Share float64 // of the kernel's time
}

// HottestLines returns them by [Work.Name]. A kernel has the same in graphs and outside them, and has none if the time
// that has no line of its own could change the answer.
func (t Totals) HottestLines() map[string]HotLine {
	byKernel := secondsOfLines[string]{}
	byGraph := secondsOfLines[graphKey]{}
	unsplit := t.unsplitSeconds()
	var inOther float64
	for _, s := range t.samples[linesFamily] {
		kernel := groupKey(s.now, "kernel")
		line := groupKey(s.now, "line")
		graph := graphKey{workload: groupKey(s.now, "workload"), graph: kernel}
		switch {
		case line == gpulog.Other:
			inOther += s.value()
		case kernel == gpulog.Other:
		case unsplit[graph] > 0:
			byGraph.add(graph, line, s.value())
		default:
			byKernel.add(kernel, line, s.value())
		}
	}

	hottest := map[string]HotLine{}
	alone := t.By(launched.seconds, "kernel")
	inGraphs := t.By(inGraphsFamily, "kernel")
	for kernel, lines := range byKernel {
		if line, isSure := hottestOf(lines, alone[kernel]+inGraphs[kernel], inOther); isSure {
			hottest[kernel] = line
			hottest[kernel+inGraphsSuffix] = line
		}
	}
	withWorkload := hasSeveralWorkloads(unsplit)
	for graph, lines := range byGraph {
		if line, isSure := hottestOf(lines, unsplit[graph], inOther); isSure {
			hottest[graph.name(withWorkload)] = line
		}
	}
	return hottest
}

// secondsOfLines has the time of each line of each kernel or graph.
type secondsOfLines[K comparable] map[K]map[string]float64

func (s secondsOfLines[K]) add(key K, line string, seconds float64) {
	if s[key] == nil {
		s[key] = map[string]float64{}
	}
	s[key][line] += seconds
}

// hottestOf takes a kernel's lines, all of its time, and the time of all kernels that is in the "other" series.
func hottestOf(lines map[string]float64, all, inOther float64) (line HotLine, isSure bool) {
	var listed, most, next float64
	for label, seconds := range lines {
		listed += seconds
		next = max(next, min(seconds, most))
		if seconds > most || seconds == most && label < line.Label {
			most = seconds
			line.Label = label
		}
	}

	// All that is hidden may belong to the runner-up, from before that had a series.
	hidden := min(inOther, max(0, all-listed))
	line.Share = most / (listed + hidden)
	return line, most > 0 && most >= next+hidden && line.Label != stacks.Unknown
}
