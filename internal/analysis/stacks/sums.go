package stacks

import (
	"math/bits"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// sums adds up the gains of one batch after another. It is a hash table with linear probing, whose keys stay from batch
// to batch: a map would take as long as all else that is done with a record.
type sums struct {
	slots []slot // a power of two, at most half of them in use
	used  int
	shift int // that makes an index of a hash

	// The first so many of these are the indexes of the slots that have time. There is room for one more than can be.
	withTime []int32
	count    int

	memory quota.Account
}

type slot struct {
	key         key
	nanoseconds int64
}

// key is a [Gain] without its time, in two words. The zero value marks a free slot.
type key struct{ stackAndName, rest uint64 }

const (
	minSlots = 64
	// Between batches, a table may always keep the lower number, and up to the higher while the memory budget has room.
	leastKeptSlots = 1 << 10
	mostKeptSlots  = 1 << 18
	slotBytes      = 48 // with its part of the lists of indexes and gains
)

func keyOf(g Gain) key {
	const inUse = 1
	return key{
		stackAndName: uint64(g.Stack)<<32 | uint64(g.Name),
		rest:         uint64(g.Graph)<<32 | uint64(g.Kind)<<16 | uint64(g.Direction)<<8 | inUse,
	}
}

func (s *slot) gain() Gain {
	return Gain{
		Stack:       uint32(s.key.stackAndName >> 32),
		Name:        uint32(s.key.stackAndName),
		Graph:       uint32(s.key.rest >> 32),
		Kind:        gpulog.WorkKind(s.key.rest >> 16),
		Direction:   gpulog.Direction(s.key.rest >> 8),
		Nanoseconds: s.nanoseconds,
	}
}

// indexOf returns that of the key's slot, or of the free one where it belongs.
func (s *sums) indexOf(k key) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	index := int((k.stackAndName + k.rest*goldenRatio) * goldenRatio >> s.shift)
	for s.slots[index].key != k && s.slots[index].key.rest != 0 {
		index = (index + 1) & (len(s.slots) - 1)
	}
	return index
}

// addAt takes a time above 0. It has no branch, since none could be predicted.
func (s *sums) addAt(index int, nanoseconds int64) {
	isFirst := 0
	if s.slots[index].nanoseconds == 0 {
		isFirst = 1
	}
	s.withTime[s.count] = int32(index)
	s.count += isFirst
	s.slots[index].nanoseconds = min(s.slots[index].nanoseconds+min(nanoseconds, maxNanoseconds), maxNanoseconds)
}

// maxNanoseconds keeps the sums of a damaged file from overflowing. It is 70 years.
const maxNanoseconds = 1 << 61

// addUsualKernels is the hot path. It takes records for as long as they are plain launches that have a slot.
func (s *sums) addUsualKernels(work []gpulog.Work) (taken int) {
	if s.used == 0 {
		return 0
	}
	for i := range work {
		w := &work[i]
		if w.Kind != gpulog.Kernel || w.Flags != 0 || w.Duration() <= 0 {
			return i
		}
		index := s.indexOf(keyOf(Gain{Stack: w.Stack, Name: w.Name, Graph: w.Graph}))
		if s.slots[index].key.rest == 0 {
			return i
		}
		s.addAt(index, w.Duration())
	}
	return len(work)
}

func (s *sums) add(g Gain) {
	if g.Nanoseconds <= 0 {
		return
	}
	if 2*s.used >= len(s.slots) {
		s.grow()
	}
	s.put(keyOf(g), g.Nanoseconds)
}

func (s *sums) put(k key, nanoseconds int64) {
	index := s.indexOf(k)
	if s.slots[index].key != k {
		s.slots[index].key = k
		s.used++
	}
	if nanoseconds > 0 {
		s.addAt(index, nanoseconds)
	}
}

// grow never refuses, since the batch that needs the room is larger still.
func (s *sums) grow() {
	old := s.slots
	size := max(minSlots, 2*len(old))
	s.memory.Use = quota.Processes
	s.memory.Force((size - len(old)) * slotBytes)

	*s = sums{
		slots:    make([]slot, size),
		shift:    bits.LeadingZeros64(uint64(size - 1)),
		withTime: make([]int32, size/2+1),
		memory:   s.memory,
	}
	for _, slot := range old {
		if slot.key.rest != 0 {
			s.put(slot.key, slot.nanoseconds)
		}
	}
}

// take appends the gains and the indexes of their slots, and leaves no time in those.
func (s *sums) take(gains []Gain, indexes []int32) ([]Gain, []int32) {
	for _, index := range s.withTime[:s.count] {
		gains = append(gains, s.slots[index].gain())
		s.slots[index].nanoseconds = 0
	}
	indexes = append(indexes, s.withTime[:s.count]...)
	s.count = 0
	return gains, indexes
}

// isTooLarge reports a table that must not be kept for the next batch.
func (s *sums) isTooLarge() bool {
	return len(s.slots) > mostKeptSlots || len(s.slots) > leastKeptSlots && s.memory.Bytes() > s.memory.Share()
}

// close gives back the memory. The table may be used again.
func (s *sums) close() {
	s.memory.Close()
	*s = sums{}
}
