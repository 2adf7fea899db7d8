package lines

import (
	"hash/maphash"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

// Picker chooses the lines that fit a budget. Errors come first, then sites that have been quiet.
type Picker struct {
	bucket   *budget.Bucket
	ledger   *budget.Ledger
	sites    lastTurns // by the site's id
	verdicts lastTurns // by a hash of the verdictSubject, whose text may be long
	seed     maphash.Seed
}

type verdictSubject struct {
	kernel, analysis, measure, site string
}

// NewPicker returns a picker of so many lines a second, or of all if that is negative.
func NewPicker(perSecond float64, ledger *budget.Ledger) *Picker {
	return &Picker{
		bucket:   budget.New(perSecond),
		ledger:   ledger,
		sites:    lastTurns{},
		verdicts: lastTurns{},
		seed:     maphash.MakeSeed(),
	}
}

// Pick formats the lines of a batch that fit the budget, and counts the others without formatting them.
func (p *Picker) Pick(b *gpulog.Batch, keep func(Line)) {
	p.bucket.Fill(b.Time)
	skipped := p.pickLogs(b, keep)
	skipped += p.pickVerdicts(b, keep)
	p.ledger.Skip(budget.Logs, budget.OverBudget, skipped)
}

// priorities returns that of a site's first line for a while, and that of its repeats.
// Repeats of an error rank below the first line of any other site, so that one flood hides nothing.
func priorities(site *gpulog.Site) (first, repeat budget.Priority) {
	if site.Level == gpulog.Error {
		return budget.Urgent, budget.Preferred
	}
	return budget.Notable, budget.Ordinary
}

func (p *Picker) pickLogs(b *gpulog.Batch, keep func(Line)) (skipped int) {
	var previous *gpulog.Site
	for i := range b.Logs {
		log := &b.Logs[i]
		if log.Site.Kind != gpulog.Line {
			continue
		}

		first, repeat := priorities(log.Site)
		priority := repeat
		// In a flood, comparing the sites saves a look-up. A site's turn is not used up while there is no room.
		mayBeFirst := log.Site != previous && p.bucket.Has(first)
		if mayBeFirst && p.sites.takeTurn(log.Site.ID, b.Time) {
			priority = first
		}
		previous = log.Site

		kept := 0
		for kept < log.Len() && p.bucket.Take(priority) {
			keep(Format(b.Process, log, kept))
			kept++
			priority = repeat
		}
		skipped += log.Len() - kept
	}
	return skipped
}

// pickVerdicts keeps no repeats, since each launch of a kernel tends to get the same verdict.
func (p *Picker) pickVerdicts(b *gpulog.Batch, keep func(Line)) (skipped int) {
	for i := range b.Results {
		result := &b.Results[i]
		if result.Note == "" {
			continue
		}

		subject := verdictSubject{
			kernel:   kernelname.ResultLabel(b, result),
			analysis: result.Analysis,
			measure:  result.Measure,
			site:     result.Site,
		}
		if p.verdicts.takeTurn(maphash.Comparable(p.seed, subject), b.Time) && p.bucket.Take(budget.Notable) {
			keep(verdict(b, result))
		} else {
			skipped++
		}
	}
	return skipped
}

const (
	// turnInterval is how often a site or a verdict counts as new.
	turnInterval = 10 * time.Second
	// maxTurns bounds a lastTurns. When that is reached, everything counts as new again.
	maxTurns = 1 << 14
)

// lastTurns has the time at which each key last counted as new, in Unix nanoseconds.
type lastTurns map[uint64]int64

// takeTurn reports whether key counts as new. If so, it does not again for a turnInterval.
func (t lastTurns) takeTurn(key uint64, now int64) bool {
	if last, ok := t[key]; ok && time.Duration(now-last) < turnInterval {
		return false
	}
	if len(t) >= maxTurns {
		clear(t)
	}
	t[key] = now
	return true
}
