package tracegen

// blockCounts counts how often each basic block ran.
type blockCounts struct {
	Base
	sites bySite[struct{ warps, threads int }]
}

func (*blockCounts) Name() string         { return "basic_block" }
func (b *blockCounts) Initialize(*Launch) { *b = blockCounts{} }

func (b *blockCounts) Event(e *Event) {
	if e.Kind == Block {
		s := b.sites.at(e.blockSite())
		s.warps, s.threads = s.warps+1, s.threads+len(e.Threads)
	}
}

func (b *blockCounts) Finish(r *Report) {
	for site, s := range b.sites.all {
		r.Count("warps", site, s.warps)
		r.Count("threads", site, s.threads)
	}
}
