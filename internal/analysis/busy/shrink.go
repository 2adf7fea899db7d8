package busy

import (
	"slices"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// A union may always keep the lower number of spans, and up to the higher while the memory budget has room.
	minSpans = 1 << 9
	maxSpans = 1 << 16

	// spanBytes allows for the spare capacity of a slice.
	spanBytes = int(unsafe.Sizeof(span{})) * 5 / 4

	// An old span may cover up to about this fraction of its age, which bounds the error at a long kernel's start.
	spansPerAge = 256
)

// shrink fits the limit on spans to the memory budget, and then the spans to the limit.
func (u *union) shrink(memory *quota.Account) {
	for len(u.spans) > u.limit {
		before := u.limit
		u.limit = memory.Refit(u.limit, spanBytes, min(len(u.spans), minSpans), maxSpans)
		if u.limit <= before {
			break
		}
	}
	u.joinOld()

	if u.limit > maxBatch { // in one step, where appending would copy the spans many times
		u.spans = slices.Grow(u.spans, u.limit+maxBatch-len(u.spans))
	}
}

// putAside makes a union that no account counts any longer as small as it gets.
func (u *union) putAside() {
	u.limit = minSpans
	u.joinOld()
	*u = union{spans: slices.Clone(u.spans)}
}

func (u *union) joinOld() {
	if len(u.spans) <= u.limit {
		return
	}

	// Half of the limit stays as it is, and the rest must fit in a quarter.
	recent := u.spans[len(u.spans)-u.limit/2:]
	old := u.spans[:len(u.spans)-len(recent)]
	now := recent[len(recent)-1].end
	for share := 1.0 / spansPerAge; len(old) > u.limit/4; share *= 2 {
		old = coarser(old, now, share)
	}
	u.spans = append(old, recent...)

	if cap(u.spans) > 2*u.limit+maxBatch {
		u.spans = slices.Clone(u.spans)
	}
}

// maxBatch is about the most work in a batch from a live process. Room for that much is not worth giving back.
const maxBatch = 2048

// coarser joins neighbours, in place, into spans that are at most a share of their age long.
func coarser(spans []span, now int64, share float64) []span {
	joined := spans[:0]
	for len(spans) > 0 {
		start := spans[0].start
		longest := int64(min(share, 1) * float64(now-start))

		var busy int64
		n := 0
		for ; n < len(spans) && (n == 0 || spans[n].end-start <= longest); n++ {
			busy += spans[n].length() - spans[n].idle
		}

		end := spans[n-1].end
		joined = append(joined, span{start: start, end: end, idle: end - start - busy})
		spans = spans[n:]
	}
	return joined
}
