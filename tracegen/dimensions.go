package tracegen

// dimensions reports the size of a launch, and how much of it was sampled.
type dimensions struct {
	Base
	launch  *Launch
	sampled map[[3]uint32]bool
}

func (*dimensions) Name() string           { return "dimensions" }
func (d *dimensions) Initialize(l *Launch) { *d = dimensions{launch: l, sampled: map[[3]uint32]bool{}} }
func (d *dimensions) Event(e *Event)       { d.sampled[e.Block] = true }

func (d *dimensions) Finish(r *Report) {
	r.Count("launches", "", 1)
	r.Count("sampled_blocks", "", len(d.sampled))
	if w := d.launch.Work; w != nil {
		r.Value("blocks", "", float64(w.Grid[0])*float64(w.Grid[1])*float64(w.Grid[2]))
		r.Value("threads_per_block", "", float64(w.Block[0])*float64(w.Block[1])*float64(w.Block[2]))
	}
}
