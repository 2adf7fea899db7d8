package tracegen

import "fmt"

// races finds two threads that touch the same byte of shared memory, one of them writing, with no
// barrier between. It goes by barriers passed and not by the order of events, so it also finds
// the races that happened to go well.
type races struct {
	Base
	threads    map[uint32]*moment // where each thread of the block is now, by its index
	histories  shadow[byteHistory]
	anyAccess  bool
	readWrite  bySite[finding]
	writeWrite bySite[finding] // those known to store the same value are counted, and get no sentence
	unseen     unseen
}

// moment is a point in one thread's run.
type moment struct {
	thread       uint32
	barriers     uint32 // how many of the block's barriers it has passed
	warpBarriers uint32 // how many of the warp's it has passed since the last of those
	probe        *Probe // nil in the zero moment, which stands for no access
}

func (m *moment) warp() uint32 { return m.thread / warpSize }

// racesWith reports whether m is another thread's access, and no barrier lies between it and now.
func (m *moment) racesWith(now *moment) bool {
	if m.probe == nil || m.thread == now.thread || m.barriers != now.barriers {
		return false
	}
	return m.warp() != now.warp() || m.warpBarriers == now.warpBarriers
}

// byteHistory is a byte's latest writer, and enough of its readers that a later writer
// races with one of them if it races with any.
type byteHistory struct {
	writer  moment
	stored  storedValue // by the writer
	readers [3]moment
}

// storedValue tells one store to shared memory from another. Its zero value stands for one that is not known.
type storedValue struct{ address, bytes, digest uint32 }

func storedBy(e *Event, t Thread) storedValue {
	if !e.hasDigest() {
		return storedValue{}
	}
	return storedValue{address: uint32(t.Value), bytes: uint32(t.Bytes), digest: t.digest}
}

// The indexes of a byte's readers.
const (
	latestReader      = iota
	otherThreadReader // the latest that another thread of its own warp followed
	otherWarpReader   // the latest that a thread of another warp followed
)

// rival returns an earlier access that races with one made now, or nil. For a store, it prefers a load.
func (h *byteHistory) rival(now *moment, isStore bool) *moment {
	if isStore {
		for i := otherWarpReader; i >= latestReader; i-- {
			if h.readers[i].racesWith(now) {
				return &h.readers[i]
			}
		}
	}
	if h.writer.racesWith(now) {
		return &h.writer
	}
	return nil
}

func (h *byteHistory) add(now *moment, isStore bool) {
	if isStore {
		h.writer = *now
		return
	}
	latest := &h.readers[latestReader]
	if latest.warp() != now.warp() {
		h.readers[otherWarpReader] = *latest
	} else if latest.thread != now.thread {
		h.readers[otherThreadReader] = *latest
	}
	*latest = *now
}

func (*races) Name() string { return "race" }

func (r *races) Initialize(*Launch) { *r = races{} }

func (r *races) startBlock() {
	r.threads = map[uint32]*moment{}
	r.histories = shadow[byteHistory]{}
}

func (r *races) bytes() int { return r.histories.bytes() + len(r.threads)*2*mapEntryBytes }

func (r *races) Event(e *Event) {
	switch e.Kind {
	case Opaque:
		r.unseen.note(e)
	case Barrier:
		for _, t := range e.Threads {
			now := r.advance(e, t)
			now.barriers++
			now.warpBarriers = 0
		}
	case WarpBarrier:
		for _, t := range e.Threads {
			r.advance(e, t).warpBarriers++
		}
	case Load, Store:
		for _, t := range e.Threads {
			if t.Space == Shared {
				r.access(e, t)
			}
		}
	}
}

func (r *races) Finish(report *Report) {
	if !r.anyAccess {
		return
	}
	// An order that went unseen may rule out a race that was found, but it cannot make one.
	needed := []effect{sharedAccesses}
	if len(r.readWrite.sites)+len(r.writeWrite.sites) > 0 {
		needed = append(needed, threadOrder)
	}
	if r.unseen.withholds(report, needed...) {
		return
	}
	report.findings("read_write_races", &r.readWrite)
	report.findings("write_write_races", &r.writeWrite)
}

// advance moves a thread on to an event's probe, and returns where it is now.
func (r *races) advance(e *Event, t Thread) *moment {
	now := r.threads[t.Index]
	if now == nil {
		now = &moment{thread: t.Index}
		r.threads[t.Index] = now
	}
	now.probe = e.Probe
	return now
}

// access adds one thread's load or store. It counts as one race at most, however many of its bytes have one.
func (r *races) access(e *Event, t Thread) {
	r.anyAccess = true
	now := r.advance(e, t)
	isStore := e.Kind == Store
	stored := storedBy(e, t)

	var rival moment
	isHarmless := stored != storedValue{}
	for i := range t.Bytes {
		h := r.histories.at(t.Value + i)
		if found := h.rival(now, isStore); found != nil {
			rival = *found
			isHarmless = isHarmless && found == &h.writer && h.stored == stored
		}
		h.add(now, isStore)
		if isStore {
			h.stored = stored
		}
	}

	switch {
	case rival.probe == nil:
	case isHarmless:
		r.writeWrite.at(e.Site).count++
	default:
		r.count(e, t, rival)
	}
}

func (r *races) count(e *Event, t Thread, rival moment) {
	sites := &r.readWrite
	caveat := ""
	if e.Kind == Store && rival.probe.Kind == Store {
		sites = &r.writeWrite
		caveat = "; that is harmless if both store the same value"
	}
	sites.at(e.Site).add(func() string {
		return fmt.Sprintf("race on shared address %#x: %s at %s by %s, and %s at %s by thread %d, with no barrier between%s",
			t.Value, e.Kind, e.Site, e.threadName(t), rival.probe.Kind, rival.probe.Site, rival.thread, caveat)
	})
}
