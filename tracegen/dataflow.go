package tracegen

// dataFlow counts the loads from shared memory whose first byte another thread stored.
type dataFlow struct {
	Base
	writers shadow[writer]
	sites   bySite[sharedLoads]
	unseen  unseen
}

type sharedLoads struct{ all, crossThread int }

// writer is the thread that last wrote a byte, if any has.
type writer struct {
	thread uint32
	exists bool
}

func (*dataFlow) Name() string { return "shared_computation" }

func (d *dataFlow) Initialize(*Launch) { *d = dataFlow{} }

func (d *dataFlow) startBlock() { d.writers = shadow[writer]{} }

func (d *dataFlow) bytes() int { return d.writers.bytes() }

func (d *dataFlow) Event(e *Event) {
	d.unseen.note(e)
	if e.Kind != Load {
		return
	}
	for _, t := range e.Threads {
		if t.Space != Shared {
			continue
		}
		last := d.writers.at(t.Value)
		for _, loads := range d.sites.launchAndSite(e.Site) {
			loads.all++
			if last.exists && last.thread != t.Index {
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
			*d.writers.at(t.Value + i) = writer{thread: t.Index, exists: true}
		}
	}
}

func (d *dataFlow) Finish(r *Report) {
	if len(d.sites.sites) == 0 || d.unseen.withholds(r, sharedAccesses) {
		return
	}
	for site, loads := range d.sites.all {
		r.Count("loads", site, loads.all)
		r.Count("cross_thread_loads", site, loads.crossThread)
		r.ratio("data_flow", site, loads.crossThread, loads.all)
	}
}
