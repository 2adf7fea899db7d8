package tracegen

// basicBlocks counts how often each basic block ran.
type basicBlocks struct {
	Base
	sites bySite[basicBlockRuns]
}

type basicBlockRuns struct{ warps, threads int }

func (*basicBlocks) Name() string { return "basic_block" }

func (b *basicBlocks) Initialize(*Launch) { *b = basicBlocks{} }

func (b *basicBlocks) Event(e *Event) {
	if e.Kind != Block {
		return
	}
	runs := b.sites.at(e.namedSite())
	runs.warps++
	runs.threads += len(e.Threads)
}

func (b *basicBlocks) Finish(r *Report) {
	for site, runs := range b.sites.all {
		r.Count("warps", site, runs.warps)
		r.Count("threads", site, runs.threads)
	}
}
