package tracegen

// dataFlow counts the loads from shared memory whose first byte another thread stored.
type dataFlow struct {
	Base
	writers map[sharedByte]uint32
	sites   bySite[struct{ loads, crossed int }]
}

type sharedByte struct {
	block   [3]uint32
	address uint32
}

func (*dataFlow) Name() string         { return "shared_computation" }
func (d *dataFlow) Initialize(*Launch) { *d = dataFlow{writers: map[sharedByte]uint32{}} }

func (d *dataFlow) Event(e *Event) {
	for _, t := range e.Threads {
		if e.Kind != Load || t.Space != Shared {
			continue
		}
		writer, written := d.writers[sharedByte{e.Block, uint32(t.Value)}]
		for _, s := range d.sites.both(e.Site) {
			if s.loads++; written && writer != t.Index {
				s.crossed++
			}
		}
	}
}

func (d *dataFlow) PostEvent(e *Event) {
	for _, t := range e.Threads {
		for i := uint64(0); (e.Kind == Store || e.Kind == Atomic) && t.Space == Shared && i < t.Bytes; i++ {
			d.writers[sharedByte{e.Block, uint32(t.Value + i)}] = t.Index
		}
	}
}

func (d *dataFlow) Finish(r *Report) {
	for site, s := range d.sites.all {
		r.Count("loads", site, s.loads)
		r.Count("cross_thread_loads", site, s.crossed)
		r.Ratio("data_flow", site, s.crossed, s.loads)
	}
}
