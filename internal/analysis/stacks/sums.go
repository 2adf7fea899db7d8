package stacks

import (
	"slices"
	"sync"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// sums adds up the gains of one batch.
type sums struct {
	gains   []Gain
	indexes map[Gain]int32 // of the gains, by all but their time
	// guesses are indexes by a hash of stack and name. A map takes as long as all else that is done with a record.
	// They may be stale, so each is checked.
	guesses [1 << guessBits]int32
}

const guessBits = 13

// spareSums lets all processes share a few.
var spareSums = sync.Pool{New: func() any { return &sums{indexes: map[Gain]int32{}} }}

func newSums() *sums { return spareSums.Get().(*sums) }

// finish returns the gains that have any time, and ends the use of s.
func (s *sums) finish() []Gain {
	gains := slices.DeleteFunc(slices.Clone(s.gains), func(g Gain) bool { return g.Nanoseconds == 0 })
	s.gains = s.gains[:0]
	clear(s.indexes)
	spareSums.Put(s)
	return gains
}

func guessOf(stack, name uint32) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return (uint64(stack)<<32 | uint64(name)) * goldenRatio >> (64 - guessBits)
}

// addUsualKernels is the hot path. It takes records for as long as they are plain launches whose gain it guesses.
func (s *sums) addUsualKernels(work []gpulog.Work) (taken int) {
	gains := s.gains
	for i := range work {
		w := &work[i]
		guess := uint(s.guesses[guessOf(w.Stack, w.Name)])
		if w.Kind != gpulog.Kernel || w.Flags != 0 || guess >= uint(len(gains)) {
			return i
		}
		g := &gains[guess]
		if g.Stack != w.Stack || g.Name != w.Name || g.Graph != w.Graph || g.Kind != gpulog.Kernel {
			return i
		}
		g.Nanoseconds += w.Duration()
	}
	return len(work)
}

// addLaunch takes a kernel, a copy or a whole graph, with the time that it stands for.
func (s *sums) addLaunch(w *gpulog.Work, nanoseconds int64) {
	key := Gain{Stack: w.Stack, Kind: w.Kind, Graph: w.Graph}
	switch w.Kind {
	case gpulog.Kernel:
		key.Name = w.Name
	case gpulog.Copy:
		key.Direction = w.Direction
	}
	if key.Direction != gpulog.HostToHost { // that time is not the device's
		s.add(key, nanoseconds)
	}
}

func (s *sums) add(key Gain, nanoseconds int64) {
	index, known := s.indexes[key]
	if !known {
		index = int32(len(s.gains))
		s.indexes[key] = index
		s.gains = append(s.gains, key)
	}
	s.guesses[guessOf(key.Stack, key.Name)] = index
	s.gains[index].Nanoseconds += nanoseconds
}
