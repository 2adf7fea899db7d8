package pprof

import (
	"encoding/binary"
	"slices"

	"github.com/google/pprof/profile"
)

// labels are those of a sample. An empty one is left out.
type labels struct{ workload, rank, class, kernelClass string }

// stack is a leaf and then its callers. Samples that differ only in their labels share one.
type stack struct{ locations []*profile.Location }

type sampleKey struct {
	stack  *stack
	labels labels
}

// samples has one sample for each stack and set of labels, whichever processes it came from.
type samples struct {
	memory *memory
	all    []*profile.Sample

	byKey     map[sampleKey]*profile.Sample
	stacks    map[string]*stack // by the ids of their locations
	labelSets map[labels]map[string][]string
	ids       []byte // scratch space
}

func newSamples(m *memory) samples {
	return samples{
		memory:    m,
		byKey:     map[sampleKey]*profile.Sample{},
		stacks:    map[string]*stack{},
		labelSets: map[labels]map[string][]string{},
	}
}

// at returns a sample, and adds it if it is new. It does not keep the slice.
func (s *samples) at(locations []*profile.Location, l labels) *profile.Sample {
	key := sampleKey{stack: s.stack(locations), labels: l}
	sample := s.byKey[key]
	if sample == nil {
		sample = &profile.Sample{Location: key.stack.locations, Label: s.labelSet(l), Value: make([]int64, sampleTypes)}
		s.all = append(s.all, sample)
		s.byKey[key] = sample
		s.memory.take(sampleBytes + len(locations)*sampleFrameBytes)
	}
	return sample
}

func (s *samples) stack(locations []*profile.Location) *stack {
	s.ids = s.ids[:0]
	for _, location := range locations {
		s.ids = binary.AppendUvarint(s.ids, location.ID)
	}
	found := s.stacks[string(s.ids)]
	if found == nil {
		found = &stack{locations: slices.Clone(locations)}
		s.stacks[string(s.ids)] = found
		s.memory.take(stackBytes + len(locations)*stackFrameBytes)
	}
	return found
}

func (s *samples) hasLabels(l labels) bool { return s.labelSets[l] != nil }

func (s *samples) labelSet(l labels) map[string][]string {
	if s.hasLabels(l) {
		return s.labelSets[l]
	}

	set := map[string][]string{"workload": {l.workload}}
	if l.rank != "" {
		set["rank"] = []string{l.rank}
	}
	if l.class != "" {
		set["class"] = []string{l.class}
	}
	if l.kernelClass != "" {
		set["kernel_class"] = []string{l.kernelClass}
	}
	s.labelSets[l] = set
	s.memory.take(labelSetBytes + textCopies*(len(l.workload)+len(l.rank)))
	return set
}
