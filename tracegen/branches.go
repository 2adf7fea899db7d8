package tracegen

// branches counts the branches at which a warp's threads went both ways.
type branches struct {
	Base
	sites bySite[branchCounts]
}

type branchCounts struct{ all, divergent int }

func (*branches) Name() string { return "branch" }

func (b *branches) Initialize(*Launch) { *b = branches{} }

func (b *branches) Event(e *Event) {
	if e.Kind != Branch {
		return
	}

	taken := 0
	for _, t := range e.Threads {
		taken += int(t.Value & 1)
	}
	diverged := taken > 0 && taken < len(e.Threads)

	for _, counts := range b.sites.launchAndSite(e.Site) {
		counts.all++
		if diverged {
			counts.divergent++
		}
	}
}

func (b *branches) Finish(r *Report) {
	for site, counts := range b.sites.all {
		r.Count("branches", site, counts.all)
		r.Count("divergent_branches", site, counts.divergent)
		r.ratio("divergence", site, counts.divergent, counts.all)
	}
}
