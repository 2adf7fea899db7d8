package tracegen

// convergence measures how full the warps are in each basic block. A block weighs as much as its instructions.
type convergence struct {
	Base
	sites bySite[activity]
}

// activity counts instructions.
type activity struct {
	byWarps     int // once for each warp that ran them
	byFullWarps int // the same, where all of the warp's threads were active
	byThreads   int // once for each active thread
	possible    int // once for each thread, active or not
}

func (*convergence) Name() string { return "convergence" }

func (c *convergence) Initialize(*Launch) { *c = convergence{} }

func (c *convergence) Event(e *Event) {
	if e.Kind != Block {
		return
	}
	instructions := e.instructions()
	for _, a := range c.sites.launchAndSite(e.namedSite()) {
		a.byWarps += instructions
		a.byThreads += instructions * len(e.Threads)
		a.possible += instructions * e.Width
		if len(e.Threads) == e.Width {
			a.byFullWarps += instructions
		}
	}
}

func (c *convergence) Finish(r *Report) {
	for site, a := range c.sites.all {
		r.ratio("activity_factor", site, a.byThreads, a.possible)
		r.ratio("warp_synchronous", site, a.byFullWarps, a.byWarps)
	}
}
