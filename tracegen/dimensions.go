package tracegen

// dimensions reports the size of a launch, and how many of its blocks were probed.
type dimensions struct {
	Base
	launch *Launch
	probed map[blockIndex]bool
}

func (*dimensions) Name() string { return "dimensions" }

func (d *dimensions) Initialize(l *Launch) {
	*d = dimensions{launch: l, probed: map[blockIndex]bool{}}
}

func (d *dimensions) Event(e *Event) { d.probed[e.Block] = true }

func (d *dimensions) Finish(r *Report) {
	r.Count("launches", wholeLaunch, 1)
	r.Count("sampled_blocks", wholeLaunch, len(d.probed))
	if w := d.launch.Work; w != nil {
		r.Value("blocks", wholeLaunch, volume(w.Grid))
		r.Value("threads_per_block", wholeLaunch, volume(w.Block))
	}
}

func volume[T uint16 | uint32](size [3]T) float64 {
	return float64(size[0]) * float64(size[1]) * float64(size[2])
}
