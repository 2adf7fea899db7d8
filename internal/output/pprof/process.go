package pprof

import (
	"cmp"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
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
	fresh     []timeAt            // of the batch in hand, at places that have no shortcut
	early     []earlyTime         // of the last batch
	locations []*profile.Location // scratch space
}

type timeAt struct {
	place       place
	nanoseconds int64
}

// earlyTime came before its stack's entry in the dictionary, and is under its leaf alone for now.
type earlyTime struct {
	timeAt
	sample *profile.Sample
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

	// If memory runs short, the places with the most time keep their stacks.
	slices.SortFunc(p.fresh, func(a, b timeAt) int { return cmp.Compare(b.nanoseconds, a.nanoseconds) })
	for _, fresh := range p.fresh {
		p.addFreshTime(fresh)
	}
	p.fresh = nil
}

func (p *process) addTime(at place, nanoseconds int64) {
	if nanoseconds <= 0 {
		return
	}
	p.profile.totals.All += nanoseconds

	sample := p.shortcuts[at]
	if sample == nil {
		p.fresh = append(p.fresh, timeAt{place: at, nanoseconds: nanoseconds})
		return
	}
	sample.Value[at.leaf.sampleType] += nanoseconds
	if at.stack == 0 {
		p.profile.totals.Stackless += nanoseconds
	}
}

func (p *process) addFreshTime(t timeAt) {
	sampleType := t.place.leaf.sampleType
	if stacks.IsKnown(p.source, t.place.stack) {
		p.sampleWithStack(t).Value[sampleType] += t.nanoseconds
		return
	}

	sample := p.sampleOfLeaf(t.place.leaf)
	sample.Value[sampleType] += t.nanoseconds
	p.profile.totals.Stackless += t.nanoseconds
	if t.place.stack != 0 {
		p.early = append(p.early, earlyTime{timeAt: t, sample: sample})
	}
}

// moveEarlyTime gives the last batch's time the stacks that have become known since.
func (p *process) moveEarlyTime() {
	for _, early := range p.early {
		if !stacks.IsKnown(p.source, early.place.stack) {
			continue
		}
		sampleType := early.place.leaf.sampleType
		early.sample.Value[sampleType] -= early.nanoseconds
		p.profile.totals.Stackless -= early.nanoseconds
		p.sampleWithStack(early.timeAt).Value[sampleType] += early.nanoseconds
	}
	p.early = nil
}

// sampleWithStack returns the sample for some time at a place, or that of its leaf alone if memory is short.
func (p *process) sampleWithStack(t timeAt) *profile.Sample {
	if sample := p.shortcuts[t.place]; sample != nil {
		return sample
	}
	if p.profile.memory.hasRoomForStack() {
		return p.addSample(t.place)
	}

	quota.Shed(memoryUse, 1)
	p.profile.coverage.shed += t.nanoseconds
	return p.sampleOfLeaf(t.place.leaf)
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
	return labels{
		workload:    text.Label(p.source.Workload()),
		rank:        text.Label(p.source.Rank()),
		class:       l.class(p.classes),
		kernelClass: l.kernelClass(p.classes),
	}
}

func (p *process) close() { p.profile.memory.account.Give(len(p.shortcuts) * shortcutBytes) }
