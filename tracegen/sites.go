package tracegen

// bySite keeps a T for each site, in the order in which the sites came. Its zero value is empty.
type bySite[T any] struct {
	sites  []string
	values map[string]*T
}

// at returns a site's T, which starts as zero.
func (b *bySite[T]) at(site string) *T {
	value := b.values[site]
	if value != nil {
		return value
	}
	if b.values == nil {
		b.values = map[string]*T{}
	}
	value = new(T)
	b.values[site] = value
	b.sites = append(b.sites, site)
	return value
}

// launchAndSite returns the two values that an event at a site counts in.
func (b *bySite[T]) launchAndSite(site string) [2]*T {
	return [2]*T{b.at(wholeLaunch), b.at(site)}
}

// all is an iterator over the sites and their values.
func (b *bySite[T]) all(yield func(string, *T) bool) {
	for _, site := range b.sites {
		if !yield(site, b.values[site]) {
			return
		}
	}
}

// finding counts the cases of something at one site, and has the first case in words.
type finding struct {
	count int
	first string
}

// add counts a case. It calls describe only for the first.
func (f *finding) add(describe func() string) {
	if f.first == "" {
		f.first = describe()
	}
	f.count++
}

// findings reports each site's finding, and then their total, even if that is 0.
func (r *Report) findings(measure string, sites *bySite[finding]) {
	r.Count(measure, wholeLaunch, r.siteFindings(measure, sites))
}

// siteFindings reports each site's finding, and returns their total.
func (r *Report) siteFindings(measure string, sites *bySite[finding]) (total int) {
	for site, f := range sites.all {
		r.Finding(measure, site, f.count, f.first)
		total += f.count
	}
	return total
}

// findingsAmongSeen reports findings about accesses. If some accesses went unseen, the total would be too low, and is
// left out.
func (r *Report) findingsAmongSeen(measure string, sites *bySite[finding], sawAll bool) {
	if sawAll {
		r.findings(measure, sites)
	} else {
		r.siteFindings(measure, sites)
	}
}
