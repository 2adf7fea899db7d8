package busy

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// span is a stretch of time. It is busy throughout, unless it has been made of several to save memory.
type span struct {
	start, end int64
	idle       int64 // how much of it is not busy, at times that are no longer known
}

func (s span) length() int64 { return s.end - s.start }

// union measures the time that intervals cover. They may overlap, and arrive out of order.
type union struct {
	spans  []span // sorted, and none overlaps another
	late   []span // began before the end of spans, and wait for settle to merge them in
	gained int64  // since the last call of settle
	limit  int    // of the spans that are kept; 0 at first
}

func (u *union) addWork(w *gpulog.Work) {
	if w.Flags&gpulog.BusyApart != 0 {
		return
	}
	if w.Flags&gpulog.Folded != 0 { // a sum of launches has a length, but no place in time
		u.gained += w.Duration()
		return
	}
	u.add(w.Start, w.End)
}

func (u *union) add(start, end int64) {
	last := len(u.spans) - 1
	if last >= 0 && start < u.spans[last].end {
		u.late = append(u.late, span{start: start, end: end})
		return
	}
	u.spans = append(u.spans, span{start: start, end: end})
	u.gained += end - start
}

// addSorted adds intervals that each come after the one before, given the sum of their lengths.
func (u *union) addSorted(spans []span, length int64) {
	for len(spans) > 0 && len(u.spans) > 0 && spans[0].start < u.spans[len(u.spans)-1].end {
		u.late = append(u.late, spans[0])
		length -= spans[0].length()
		spans = spans[1:]
	}
	u.spans = append(u.spans, spans...)
	u.gained += length
}

// settle returns how much the covered time has grown since the last call.
func (u *union) settle(memory *quota.Account) int64 {
	u.mergeLate()
	if len(u.spans) > u.limit {
		u.shrink(memory)
	}

	gained := u.gained
	u.gained = 0
	return gained
}

// restart forgets where the busy time lay.
func (u *union) restart() {
	u.mergeLate()
	u.spans = u.spans[:0]
}

// firstEndingAfter returns an index in u.spans, or their number.
func (u *union) firstEndingAfter(time int64) int {
	return sort.Search(len(u.spans), func(i int) bool { return u.spans[i].end > time })
}

// overlaps reports whether an interval has a part that is known to be busy.
func (u *union) overlaps(start, end int64) bool {
	i := u.firstEndingAfter(start)
	return i < len(u.spans) && u.spans[i].start < end && u.spans[i].idle == 0
}

// scratch holds a *[]span, which all unions share.
var scratch = sync.Pool{New: func() any { return new([]span) }}

// mergeLate rebuilds the tail of the spans that the late intervals can touch.
func (u *union) mergeLate() {
	if len(u.late) == 0 {
		return
	}
	late := disjoint(u.late)
	untouched := u.firstEndingAfter(late[0].start)

	tail := scratch.Get().(*[]span)
	defer scratch.Put(tail)
	*tail = append((*tail)[:0], u.spans[untouched:]...)
	u.spans = u.spans[:untouched]

	for i, old := range *tail {
		if len(late) == 0 {
			u.spans = append(u.spans, (*tail)[i:]...)
			break
		}
		late = u.fillGap(late, old.start)
		late = u.fill(late, old)
	}
	for _, s := range late {
		u.gained += s.length()
		u.append(s)
	}
	u.late = u.late[:0]
}

// disjoint sorts intervals and joins those that overlap, in place.
func disjoint(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := spans[:1]
	for _, s := range spans[1:] {
		if last := &joined[len(joined)-1]; s.start <= last.end {
			last.end = max(last.end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// cut returns the part of the first interval that lies before a time, and the intervals without that part.
func cut(spans []span, time int64) (part span, rest []span) {
	part = spans[0]
	if part.end <= time {
		return part, spans[1:]
	}
	part.end = time
	spans[0].start = time
	return part, spans
}

// fillGap adds the late time before the next span, all of which is new, and returns the rest.
func (u *union) fillGap(late []span, until int64) []span {
	for len(late) > 0 && late[0].start < until {
		var part span
		part, late = cut(late, until)
		u.gained += part.length()
		u.append(part)
	}
	return late
}

// fill adds a span with the late time that lies in it, and returns the rest.
//
// That time is taken to fall where the span was idle, as far as there is room. This is exact for work that covers all
// of the span, and for work that overlapped nothing. Other work may count too much, but never more than has elapsed.
func (u *union) fill(late []span, old span) []span {
	var within int64
	for len(late) > 0 && late[0].start < old.end {
		var part span
		part, late = cut(late, old.end)
		within += part.length()
	}

	if old.idle > 0 && within > 0 && within < old.length() {
		quota.Shed(quota.Intervals, 1)
	}
	gained := min(within, old.idle)
	u.gained += gained
	old.idle -= gained
	u.append(old)
	return late
}

// append adds a span after all the others. It joins two that touch and are busy throughout.
func (u *union) append(s span) {
	last := len(u.spans) - 1
	if last >= 0 && u.spans[last].end == s.start && u.spans[last].idle == 0 && s.idle == 0 {
		u.spans[last].end = s.end
		return
	}
	u.spans = append(u.spans, s)
}
