package tracegen

// parallelism gives the mean number of active threads in an instruction (SIMD), and the speed-up
// of running the sampled thread blocks side by side (MIMD).
type parallelism struct {
	Base
	lengths      map[[3]uint32]int // instructions by thread block
	total, lanes int
}

func (*parallelism) Name() string         { return "parallelism" }
func (p *parallelism) Initialize(*Launch) { *p = parallelism{lengths: map[[3]uint32]int{}} }

func (p *parallelism) Event(e *Event) {
	if e.Kind == Block {
		n := e.length()
		p.lengths[e.Block] += n
		p.total, p.lanes = p.total+n, p.lanes+n*len(e.Threads)
	}
}

func (p *parallelism) Finish(r *Report) {
	longest := 0
	for _, n := range p.lengths {
		longest = max(longest, n)
	}
	r.Ratio("simd", "", p.lanes, p.total)
	r.Ratio("mimd", "", p.total, longest)
}
