package tracegen

// convergence measures how full the warps are in each basic block.
type convergence struct {
	Base
	sites bySite[struct{ warps, full, active, possible int }]
}

func (*convergence) Name() string         { return "convergence" }
func (c *convergence) Initialize(*Launch) { *c = convergence{} }

func (c *convergence) Event(e *Event) {
	if e.Kind != Block {
		return
	}
	n := e.length()
	for _, s := range c.sites.both(e.blockSite()) {
		s.warps, s.active, s.possible = s.warps+n, s.active+n*len(e.Threads), s.possible+n*e.Width
		if len(e.Threads) == e.Width {
			s.full += n
		}
	}
}

func (c *convergence) Finish(r *Report) {
	for site, s := range c.sites.all {
		r.Ratio("activity_factor", site, s.active, s.possible)
		r.Ratio("warp_synchronous", site, s.full, s.warps)
	}
}

func (p *Probe) blockSite() string { return p.Site + " " + p.Name }

// length returns a block's instructions. One that an author marked counts as one.
func (p *Probe) length() (n int) {
	for class, count := range p.Mix {
		if isClass(class) {
			n += count
		}
	}
	return max(n, 1)
}

func isClass(key string) bool { return key != "flops" && key != "flops64" }
