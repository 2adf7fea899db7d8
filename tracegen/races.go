package tracegen

import "fmt"

// races finds two threads that touch the same byte of shared memory, one of them writing, with no
// barrier between. It goes by barriers passed and not by the order of events, so it also finds
// the races that happened to go well.
type races struct {
	Base
	passed     map[sharedByte]*touch // by thread index: the barriers that it has passed
	bytes      map[sharedByte]*history
	mixed      bySite[faults] // a read and a write
	overwrites bySite[faults] // two writes, which is harmless if they store the same value
	unseen     string
}

type touch struct {
	thread                 uint32
	barriers, warpBarriers int
	probe                  *Probe
}

// history is a byte's latest writer, and enough readers that a later writer races with one of
// them if it races with any: the latest, one of another thread, and one of another warp.
type history struct {
	writer  touch
	readers [3]touch
}

func (a *touch) racesWith(b *touch) bool {
	return a.probe != nil && a.thread != b.thread && a.barriers == b.barriers &&
		(a.thread/warpSize != b.thread/warpSize || a.warpBarriers == b.warpBarriers)
}

func (*races) Name() string { return "race" }
func (r *races) Initialize(*Launch) {
	*r = races{passed: map[sharedByte]*touch{}, bytes: map[sharedByte]*history{}}
}

func (r *races) Event(e *Event) {
	if e.Kind == Opaque {
		r.unseen = e.Name
	}
	for _, t := range e.Threads {
		isAccess := (e.Kind == Load || e.Kind == Store) && t.Space == Shared
		if !isAccess && e.Kind != Barrier && e.Kind != WarpBarrier {
			continue
		}
		now := r.passed[sharedByte{e.Block, t.Index}]
		if now == nil {
			now = &touch{thread: t.Index}
			r.passed[sharedByte{e.Block, t.Index}] = now
		}
		switch now.probe = e.Probe; e.Kind {
		case Barrier:
			now.barriers, now.warpBarriers = now.barriers+1, 0
		case WarpBarrier:
			now.warpBarriers++
		default:
			r.access(e, t, now)
		}
	}
}

func (r *races) access(e *Event, t Thread, now *touch) {
	var rival touch
	for i := range t.Bytes {
		at := sharedByte{e.Block, uint32(t.Value + i)}
		h := r.bytes[at]
		if h == nil {
			h = &history{}
			r.bytes[at] = h
		}
		if h.writer.racesWith(now) {
			rival = h.writer
		}
		if e.Kind == Store {
			for _, reader := range h.readers {
				if reader.racesWith(now) {
					rival = reader
				}
			}
			h.writer = *now
			continue
		}
		if latest := h.readers[0]; latest.thread/warpSize != now.thread/warpSize {
			h.readers[2] = latest
		} else if latest.thread != now.thread {
			h.readers[1] = latest
		}
		h.readers[0] = *now
	}
	if rival.probe == nil {
		return
	}
	kind := &r.mixed
	if rival.probe.Kind == e.Kind {
		kind = &r.overwrites
	}
	kind.at(e.Site).add(func() string {
		return fmt.Sprintf("race on shared address %#x: %s at %s by %s, and %s at %s by thread %d, with no barrier between",
			t.Value, e.Kind, e.Site, e.Who(t), rival.probe.Kind, rival.probe.Site, rival.thread)
	})
}

func (r *races) Finish(report *Report) {
	switch {
	case len(r.bytes) == 0:
	case r.unseen != "":
		report.NoVerdict("the effects of " + r.unseen + " are not seen")
	default:
		reportFaults(report, "read_write_races", &r.mixed)
		reportFaults(report, "write_write_races", &r.overwrites)
	}
}
