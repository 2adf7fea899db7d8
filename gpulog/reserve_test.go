package gpulog

import "testing"

// This is reserve() and drop() of include/gpulog/device.cuh, with each access to shared memory as
// one step, and a search of every order in which three writers and the reader can take their steps.

const (
	modelRing    = 4
	modelWriters = 3
	modelTries   = 1
)

type modelWriter struct {
	step, tries, left int8
	limit, seen       int8
}

type model struct {
	claimed, limit, head, tail int8
	dropped, published         int8
	written                    uint16 // a bit for each position
	writers                    [modelWriters]modelWriter
}

type request struct{ span, keep int8 } // keep is the share that is left for errors

const (
	loadLimit int8 = iota
	loadClaimed
	claim
	unclaim
	takePosition
	writeFrame
	loadTail
	raiseLimit
	loadHead
	countDrop
	checkLast
	publish
)

// advance takes one step of a writer. It also yields the state in which one that is not urgent
// drops at once, because the ring was found full a moment ago.
func (m model) advance(t *testing.T, i int, r request, yield func(model)) {
	w := &m.writers[i]
	next := func() { *w = modelWriter{left: w.left - 1} }
	refresh := func() {
		if w.step = countDrop; r.keep > 0 {
			yield(m)
		}
		w.step = loadTail
	}
	switch fits := func(from int8) bool { return w.limit-from >= r.span+r.keep }; w.step {
	case loadLimit:
		w.limit, w.step = m.limit, loadClaimed
	case loadClaimed:
		if w.step = claim; !fits(m.claimed) {
			refresh()
		}
	case claim:
		if w.step = unclaim; fits(m.claimed) {
			w.step = takePosition
		}
		m.claimed += r.span
	case unclaim:
		m.claimed -= r.span
		refresh()
	case takePosition:
		if m.head+r.span > m.tail+modelRing {
			t.Fatalf("a position overlaps unread frames: %+v", m)
		}
		w.seen, w.step, m.head = m.head, writeFrame, m.head+r.span
	case writeFrame:
		m.written |= (1<<r.span - 1) << w.seen
		next()
	case loadTail:
		if w.seen, w.step = m.tail+modelRing, loadHead; w.seen != w.limit {
			w.step = raiseLimit
		}
	case raiseLimit:
		m.limit, w.step, w.tries = max(m.limit, w.seen), loadLimit, 0
	case loadHead:
		if w.step = countDrop; fits(m.head) && w.tries < modelTries {
			w.step, w.tries = loadLimit, w.tries+1
		}
	case countDrop:
		m.dropped++
		w.seen, w.step = m.dropped, checkLast
	case checkLast:
		if w.step = publish; m.dropped != w.seen {
			next()
		}
	case publish:
		m.published = max(m.published, w.seen)
		next()
	}
	yield(m)
}

func TestReservationUnderEveryInterleaving(t *testing.T) {
	requests := [modelWriters]request{{2, 1}, {3, 1}, {1, 0}}
	start := model{limit: modelRing, writers: [modelWriters]modelWriter{{left: 2}, {left: 1}, {left: 2}}}
	seen, stack := map[model]bool{start: true}, []model{start}
	visit := func(m model) {
		if !seen[m] {
			seen[m], stack = true, append(stack, m)
		}
	}
	outcomes := map[int8]bool{}
	for len(stack) > 0 {
		m, ended := stack[len(stack)-1], true
		stack = stack[:len(stack)-1]
		for i, w := range m.writers {
			if w.left > 0 {
				ended = false
				m.advance(t, i, requests[i], visit)
			}
		}
		if read := m; m.written>>m.tail&1 != 0 {
			read.tail++
			visit(read)
		}
		if ended && (m.claimed != m.head || m.written != 1<<m.head-1 || m.published != m.dropped) {
			t.Fatalf("credit leaked, a position was never written, or a drop was not told: %+v", m)
		} else if ended {
			outcomes[m.dropped] = true
		}
	}
	if t.Log(len(seen), "states"); !outcomes[0] || !outcomes[3] {
		t.Errorf("the search met neither a run with no drops nor one with many: %v", outcomes)
	}
}
