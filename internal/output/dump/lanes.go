package dump

import (
	"slices"
	"sort"
	"time"
)

// maxLanes bounds the rows of one track.
const maxLanes = 16

// maxTrim is the most that is cut from either end of a slice to keep it on its neighbour's row. A stream's kernels
// overlap by a microsecond through the jitter of their timestamps, and by several if one is launched early to wait
// for the one before (programmatic dependent launch).
const maxTrim = int64(10 * time.Microsecond)

// interval includes its start, and not its end.
type interval struct{ start, end int64 }

func (i interval) length() int64 { return i.end - i.start }

// lane is one of a track's rows. Perfetto drops slices that overlap without nesting, so those go
// to further rows of the same name.
type lane struct {
	tid int // Perfetto takes each row for a thread

	// Its slices, in order of time. Records do not come in that order, and short blocks make a late one cheap to insert.
	blocks [][]interval
}

const slicesInBlock = 256

// place adds a slice, and returns what is left of it beside its neighbours. It reports false for a real overlap.
func (l *lane) place(whole interval) (interval, bool) {
	drawn := whole
	next, found := l.firstEndingAfter(drawn.start)
	if found && next.start <= drawn.start {
		if !isSlight(next.end-drawn.start, whole, next) {
			return whole, false
		}
		drawn.start = next.end
		next, found = l.firstEndingAfter(drawn.start)
	}
	if found && next.start < drawn.end {
		if next.end <= drawn.end || !isSlight(drawn.end-next.start, whole, next) {
			return whole, false
		}
		drawn.end = next.start
	}
	if drawn.length() <= 0 {
		return whole, false
	}
	l.insert(drawn)
	return drawn, true
}

// isSlight is false for short slices that mostly run side by side, as a graph's branches do.
func isSlight(overlap int64, a, b interval) bool {
	return overlap <= min(maxTrim, max(a.length(), b.length())/2)
}

func (l *lane) firstEndingAfter(time int64) (interval, bool) {
	block, index := l.search(time)
	if block == len(l.blocks) {
		return interval{}, false
	}
	return l.blocks[block][index], true
}

// search finds the first slice that ends after a time. If there is none, block is len(l.blocks).
func (l *lane) search(time int64) (block, index int) {
	count := len(l.blocks)
	if count == 0 || endOf(l.blocks[count-1]) <= time {
		return count, 0
	}
	block = sort.Search(count, func(i int) bool { return endOf(l.blocks[i]) > time })
	within := l.blocks[block]
	return block, sort.Search(len(within), func(i int) bool { return within[i].end > time })
}

func endOf(block []interval) int64 { return block[len(block)-1].end }

func (l *lane) insert(slice interval) {
	if len(l.blocks) == 0 {
		l.blocks = [][]interval{{slice}}
		return
	}
	block, index := l.search(slice.start)
	if block == len(l.blocks) {
		block--
		index = len(l.blocks[block])
	}
	grown := slices.Insert(l.blocks[block], index, slice)
	l.blocks[block] = grown

	if len(grown) == slicesInBlock {
		const half = slicesInBlock / 2
		l.blocks[block] = slices.Clone(grown[:half])
		l.blocks = slices.Insert(l.blocks, block+1, append(grown[:0], grown[half:]...))
	}
}

// forgetOlderHalf saves memory by taking the older half of the slices for one, with no gaps. A lane of
// one block keeps them all.
func (l *lane) forgetOlderHalf() {
	if len(l.blocks) < 2 {
		return
	}
	all := slices.Concat(l.blocks...)
	kept := all[len(all)/2:]
	kept[0].start = all[0].start
	l.blocks = nil
	for block := range slices.Chunk(kept, slicesInBlock/2) {
		l.blocks = append(l.blocks, slices.Clone(block))
	}
}
