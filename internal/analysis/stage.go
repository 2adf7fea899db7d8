// Package analysis is the one stage between sources and outputs. It works out what no single record says, once for
// each batch, so that all outputs tell the same story, live or from a recording. It knows no output.
//
// A [Stage] takes batches from the sources. It keeps [Findings] for each process, and hands them to each [Output]
// with the batch. Each analysis is a package below this one; findings.go says how to add one.
package analysis

import (
	"regexp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/steps"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// Options configure the analyses.
type Options struct {
	// Communication matches the names of kernels that communicate, besides NCCL's and the like.
	Communication []*regexp.Regexp
}

// Stage is a gpulog.Sink that analyses each batch and passes it on. Like any sink, it takes batches from one
// goroutine at a time.
type Stage struct {
	first gpulog.Sink
}

// New returns a stage in front of sinks. Those that are or embed an [Output] get the findings, which then follow
// these options and not their own. All get the results of the built-in trace generators, in the batch.
func New(o Options, sinks ...gpulog.Sink) *Stage {
	return &Stage{first: tracegen.NewRunner(newAnalyzer(o, sinks), tracegen.Builtin()...)}
}

// Consume implements gpulog.Sink.
func (s *Stage) Consume(b *gpulog.Batch) { s.first.Consume(b) }

// analyzer is the part of a stage that comes after the trace generators.
type analyzer struct {
	options   Options
	needs     Needs // of all the readers together
	readers   []Reader
	processes map[*gpulog.Process]*Findings
	timelines busy.Timelines
	ranks     steps.Ranks
}

func newAnalyzer(o Options, sinks []gpulog.Sink) *analyzer {
	a := &analyzer{options: o, processes: map[*gpulog.Process]*Findings{}}
	a.connect(sinks)
	return a
}

func (a *analyzer) connect(sinks []gpulog.Sink) {
	for _, sink := range sinks {
		switch sink := sink.(type) {
		case gpulog.Sinks:
			a.connect(sink)
		case hasOutput:
			a.needs |= sink.asOutput().needs
			a.readers = append(a.readers, sink.asOutput().read)
		default:
			a.readers = append(a.readers, func(b *gpulog.Batch, _ *Findings) { sink.Consume(b) })
		}
	}
}

// Consume implements gpulog.Sink.
func (a *analyzer) Consume(b *gpulog.Batch) {
	found := a.processes[b.Process]
	if found == nil {
		found = newFindings(b.Process, a.options, &a.timelines, &a.ranks)
		a.processes[b.Process] = found
	}

	found.add(b, a.needs)
	for _, read := range a.readers {
		read(b, found)
	}

	if b.Exit != gpulog.Running {
		a.forget(b.Process)
	}
}

func (a *analyzer) forget(p *gpulog.Process) {
	a.processes[p].close()
	delete(a.processes, p)
}
