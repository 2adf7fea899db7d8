// Package pprof makes profiles in pprof's format, of GPU time and idle time by stack.
//
// A [Profile] sums all that it is given. [Windows] makes one for each request to a running exporter.
package pprof

import (
	"bytes"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
)

const needs = analysis.NeedBusy | analysis.NeedStacks

// The sample types, as indexes of a sample's values.
const (
	gpuTime = iota
	idleTime
	sampleTypes
)

func nanosecondsOf(what string) *profile.ValueType {
	return &profile.ValueType{Type: what, Unit: "nanoseconds"}
}

// Totals are the nanoseconds in a profile, of both sample types.
type Totals struct {
	All       int64
	Stackless int64 // whose records had no stack
}

// Profile is a gpulog.Sink that sums time by stack. It is for one goroutine at a time, and ends with Close.
type Profile struct {
	*analysis.Output

	memory    memory
	symbols   symbols
	samples   samples
	processes map[*gpulog.Process]*process
	coverage  coverage
	totals    Totals
}

// New returns an empty profile.
func New() *Profile {
	p := &Profile{memory: newMemory(), processes: map[*gpulog.Process]*process{}}
	p.symbols = newSymbols(&p.memory)
	p.samples = newSamples(&p.memory)
	p.Output = analysis.NewOutput(analysis.Options{}, needs, p.read)
	return p
}

func (p *Profile) read(b *gpulog.Batch, found *analysis.Findings) {
	if b.Process.IsMonitor() {
		return
	}
	from := p.processes[b.Process]
	if from == nil {
		from = newProcess(p, b.Process)
		p.processes[b.Process] = from
	}

	from.add(found)
	p.coverage.add(b, found)

	if b.Exit != gpulog.Running {
		from.close()
		delete(p.processes, b.Process)
	}
}

// Totals returns how much time the profile has so far.
func (p *Profile) Totals() Totals { return p.totals }

// Encode returns the profile as pprof reads it: a gzipped protocol buffer.
func (p *Profile) Encode() []byte {
	isEmpty := func(s *profile.Sample) bool { return s.Value[gpuTime] == 0 && s.Value[idleTime] == 0 }
	whole := &profile.Profile{
		SampleType:        []*profile.ValueType{gpuTime: nanosecondsOf("gpu"), idleTime: nanosecondsOf("idle")},
		DefaultSampleType: "gpu",
		PeriodType:        nanosecondsOf("gpu"),
		Period:            1,
		TimeNanos:         p.coverage.start,
		DurationNanos:     p.coverage.end - p.coverage.start,
		Comments:          p.coverage.comments(),
		Mapping:           []*profile.Mapping{p.symbols.mapping},
		Function:          p.symbols.functions,
		Location:          p.symbols.locations,
		Sample:            slices.DeleteFunc(slices.Clone(p.samples.all), isEmpty),
	}

	var out bytes.Buffer
	_ = whole.Write(&out) // a buffer takes everything
	return out.Bytes()
}

// Close gives back the memory.
func (p *Profile) Close() {
	analysis.Release(p.Output)
	p.memory.account.Close()
}
