package pprof

import (
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/output/flame"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Flame returns the profile's time by stack, with each workload's ranks added up.
func (p *Profile) Flame() flame.Times {
	times := flame.Times{Nanoseconds: map[flame.Stack]int64{}, Notes: p.coverage.comments()}
	frameOf := map[*profile.Location]gpulog.Frame{}
	for frame, location := range p.symbols.ofFrame {
		frameOf[location] = frame
	}

	known := map[flameKey]flame.Stack{}
	for key, sample := range p.samples.byKey {
		for sampleType, nanoseconds := range sample.Value {
			if nanoseconds <= 0 {
				continue
			}
			at := flameKey{stack: key.stack, workload: key.labels.workload, isIdle: sampleType == idleTime}
			if _, isKnown := known[at]; !isKnown {
				known[at] = at.flameStack(frameOf)
			}
			times.Nanoseconds[known[at]] += nanoseconds
		}
	}
	return times
}

// flameKey is what samples with one stack in a flame graph have in common.
type flameKey struct {
	stack    *stack
	workload string
	isIdle   bool
}

func (k flameKey) flameStack(frameOf map[*profile.Location]gpulog.Frame) flame.Stack {
	leaf := flame.Frame{Kind: flame.Work, Name: k.stack.locations[0].Line[0].Function.Name}
	if k.isIdle {
		leaf.Kind = flame.Idle
		leaf.Name = idlePrefix + phrase.IdleReason(strings.TrimPrefix(leaf.Name, idlePrefix))
	}
	var callers []gpulog.Frame
	for _, location := range k.stack.locations[1:] {
		callers = append(callers, frameOf[location])
	}

	stack := flame.Stack{}.Push(flame.Frame{Kind: flame.Workload, Name: k.workload})
	for _, caller := range slices.Backward(stacks.Telling(callers)) {
		frame := flameFrame(caller)
		isStub := caller.Code == gpulog.NativeCode && frame.Name == leaf.Name // on the host, it has its kernel's name
		if !isStub {
			stack = stack.Push(frame)
		}
	}
	return stack.Push(leaf)
}

func flameFrame(f gpulog.Frame) flame.Frame {
	s := symbolOf(f.Function)
	frame := flame.Frame{Kind: flame.Library, Name: text.Label(s.name), File: text.Label(s.file)}
	// A library's lines would only split its frames.
	if f.Code == gpulog.OwnCode {
		frame.Kind = flame.Own
		frame.Line = int64(f.Line)
	}
	return frame
}
