package tracegen

// branches counts the branches at which a warp's threads went both ways.
type branches struct {
	Base
	sites bySite[struct{ branches, divergent int }]
}

func (*branches) Name() string         { return "branch" }
func (b *branches) Initialize(*Launch) { *b = branches{} }

func (b *branches) Event(e *Event) {
	if e.Kind != Branch {
		return
	}
	taken := 0
	for _, t := range e.Threads {
		taken += int(t.Value & 1)
	}
	for _, s := range b.sites.both(e.Site) {
		if s.branches++; taken > 0 && taken < len(e.Threads) {
			s.divergent++
		}
	}
}

func (b *branches) Finish(r *Report) {
	for site, s := range b.sites.all {
		r.Count("branches", site, s.branches)
		r.Count("divergent_branches", site, s.divergent)
		r.Ratio("divergence", site, s.divergent, s.branches)
	}
}
