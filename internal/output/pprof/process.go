package pprof

import (
	"github.com/google/pprof/profile"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// place is a leaf at one of a process's stacks.
type place struct {
	leaf  leaf
	stack uint32
}

// process puts one process's time in a profile. It reads the dictionary only while it is given a batch.
type process struct {
	profile *Profile
	source  *gpulog.Process
	classes *kernelclass.Table

	shortcuts map[place]*profile.Sample
	early     []earlyTime         // of the last batch
	locations []*profile.Location // scratch space
}

// earlyTime came before its stack's entry in the dictionary, and is under its leaf alone for now.
type earlyTime struct {
	place       place
	sample      *profile.Sample
	nanoseconds int64
}

func newProcess(p *Profile, source *gpulog.Process) *process {
	return &process{profile: p, source: source, shortcuts: map[place]*profile.Sample{}}
}

func (p *process) add(found *analysis.Findings) {
	p.classes = found.Classes
	p.moveEarlyTime()

	for _, gain := range found.Stacks.Gains() {
		p.addTime(place{leaf: leafOfWork(gain), stack: gain.Stack}, gain.Nanoseconds)
	}
	for _, stretch := range found.Idle.Stretches() {
		for _, part := range stretch.Parts {
			p.addTime(place{leaf: leafOfIdleTime(part.Reason), stack: part.Stack}, part.Nanoseconds)
		}
	}
}

func (p *process) addTime(at place, nanoseconds int64) {
	if nanoseconds <= 0 {
		return
	}
	p.profile.totals.All += nanoseconds

	if p.knows(at.stack) {
		p.sampleWithStack(at, nanoseconds).Value[at.leaf.sampleType] += nanoseconds
		return
	}

	sample := p.sampleOfLeaf(at.leaf)
	sample.Value[at.leaf.sampleType] += nanoseconds
	p.profile.totals.Stackless += nanoseconds
	if at.stack != 0 {
		p.early = append(p.early, earlyTime{place: at, sample: sample, nanoseconds: nanoseconds})
	}
}

// moveEarlyTime gives the last batch's time the stacks that have become known since.
func (p *process) moveEarlyTime() {
	for _, early := range p.early {
		if !p.knows(early.place.stack) {
			continue
		}
		sampleType := early.place.leaf.sampleType
		early.sample.Value[sampleType] -= early.nanoseconds
		p.profile.totals.Stackless -= early.nanoseconds
		p.sampleWithStack(early.place, early.nanoseconds).Value[sampleType] += early.nanoseconds
	}
	p.early = nil
}

func (p *process) knows(stack uint32) bool {
	for range p.source.Stack(stack) {
		return true
	}
	return false
}

// sampleWithStack returns the sample for some time at a place, or that of its leaf alone if memory is short.
func (p *process) sampleWithStack(at place, nanoseconds int64) *profile.Sample {
	if sample := p.shortcuts[at]; sample != nil {
		return sample
	}
	if p.profile.memory.hasRoomForStack() {
		return p.addSample(at)
	}

	quota.Shed(memoryUse, 1)
	p.profile.coverage.shed += nanoseconds
	return p.sampleOfLeaf(at.leaf)
}

// sampleOfLeaf returns the sample of a leaf with no stack, or that of [gpulog.Other] if memory is short.
func (p *process) sampleOfLeaf(l leaf) *profile.Sample {
	at := place{leaf: l}
	if sample := p.shortcuts[at]; sample != nil {
		return sample
	}
	if p.profile.memory.hasRoomForLeaf() {
		return p.addSample(at)
	}

	quota.Shed(memoryUse, 1)
	p.profile.coverage.shedNames = true
	labels := p.labels(l)
	if !p.profile.samples.hasLabels(labels) {
		labels.workload = gpulog.Other
		labels.rank = ""
	}
	name := symbol{name: gpulog.Other}
	if l.sampleType == idleTime { // there are only a few
		name = l.symbol(p.source)
	}
	return p.profile.samples.at([]*profile.Location{p.profile.symbols.location(name, 0)}, labels)
}

func (p *process) addSample(at place) *profile.Sample {
	symbols := &p.profile.symbols
	p.locations = append(p.locations[:0], symbols.location(at.leaf.symbol(p.source), 0))
	for frame := range p.source.Stack(at.stack) {
		p.locations = append(p.locations, symbols.frame(frame))
	}

	sample := p.profile.samples.at(p.locations, p.labels(at.leaf))
	p.shortcuts[at] = sample
	p.profile.memory.take(shortcutBytes)
	return sample
}

func (p *process) labels(l leaf) labels {
	return labels{workload: text.Label(p.source.Workload()), rank: text.Label(p.source.Rank()), class: l.class(p.classes)}
}

func (p *process) close() { p.profile.memory.account.Give(len(p.shortcuts) * shortcutBytes) }
