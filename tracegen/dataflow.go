package tracegen

// dataFlow counts the loads from shared memory whose first byte another thread stored.
type dataFlow struct {
	Base
	writers map[sharedByte]uint32 // the index of the thread that last wrote each byte
	sites   bySite[sharedLoads]
}

type sharedLoads struct{ all, crossThread int }

// sharedByte is one byte of one thread block's shared memory.
type sharedByte struct {
	block   blockIndex
	address uint32
}

func (*dataFlow) Name() string { return "shared_computation" }

func (d *dataFlow) Initialize(*Launch) { *d = dataFlow{writers: map[sharedByte]uint32{}} }

func (d *dataFlow) Event(e *Event) {
	if e.Kind != Load {
		return
	}
	for _, t := range e.Threads {
		if t.Space != Shared {
			continue
		}
		writer, wasWritten := d.writers[sharedByte{block: e.Block, address: uint32(t.Value)}]
		for _, loads := range d.sites.launchAndSite(e.Site) {
			loads.all++
			if wasWritten && writer != t.Index {
				loads.crossThread++
			}
		}
	}
}

func (d *dataFlow) PostEvent(e *Event) {
	if e.Kind != Store && e.Kind != Atomic {
		return
	}
	for _, t := range e.Threads {
		if t.Space != Shared {
			continue
		}
		for i := range t.Bytes {
			d.writers[sharedByte{block: e.Block, address: uint32(t.Value + i)}] = t.Index
		}
	}
}

func (d *dataFlow) Finish(r *Report) {
	for site, loads := range d.sites.all {
		r.Count("loads", site, loads.all)
		r.Count("cross_thread_loads", site, loads.crossThread)
		r.ratio("data_flow", site, loads.crossThread, loads.all)
	}
}
