package tracegen

// parallelism gives the mean number of active threads in an instruction (SIMD), and the speed-up
// of running the probed thread blocks side by side (MIMD).
type parallelism struct {
	Base
	byThreads int                // instructions, once for each active thread
	byWarps   int                // instructions, once for each warp
	inBlock   map[blockIndex]int // each thread block's share of byWarps
}

func (*parallelism) Name() string { return "parallelism" }

func (p *parallelism) Initialize(*Launch) { *p = parallelism{inBlock: map[blockIndex]int{}} }

func (p *parallelism) Event(e *Event) {
	if e.Kind != Block {
		return
	}
	instructions := e.instructions()
	p.inBlock[e.Block] += instructions
	p.byWarps += instructions
	p.byThreads += instructions * len(e.Threads)
}

func (p *parallelism) Finish(r *Report) {
	longestBlock := 0
	for _, instructions := range p.inBlock {
		longestBlock = max(longestBlock, instructions)
	}
	r.ratio("simd", wholeLaunch, p.byThreads, p.byWarps)
	r.ratio("mimd", wholeLaunch, p.byWarps, longestBlock)
}
