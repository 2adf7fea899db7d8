package exporter

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// rank is the processes of a workload that have one rank, or none. It holds the values of its gauges, since those
// outlast the processes in totals. So a rank in trouble never has to win a place in a table.
type rank struct {
	rankKey
	running []*member
	endedAt time.Time // when a process last left it
	seenIn  *workload // a workload that has expired and come back is another

	ended          *flight    // the most telling last flight of its processes that have ended, or nil
	longestEnded   *stall     // the longest stall that those got out of, or nil
	lastStart      int64      // the latest of its processes' first launches, in Unix nanoseconds
	active         stretch    // the latest that is counted as active
	crash          *lastCrash // or nil
	communicators  communicators
	collectiveTime collectiveTime
}

type rankKey struct{ workload, name string }

// labels returns the given label values after the workload's and the rank's.
func (k rankKey) labels(values ...string) []string {
	return append([]string{k.workload, k.name}, values...)
}

// member is a process's part in its rank.
type member struct {
	rank     *rank
	hasEnded bool

	flight      *flight // nil unless its launches are followed
	longest     *stall  // that it got out of, or nil
	firstSeen   int64   // the time of its first progress
	activeUntil int64   // 0 before its first launch
	quietFor    int64   // as of its last progress; it counts if a launch follows
	hasCalled   bool    // a collective
}

// ranks holds all that run, and up to catalog.MaxRanks that have ended.
type ranks struct {
	byKey  map[rankKey]*rank
	ended  map[*rank]bool
	memory quota.Account
}

const (
	rankBytes = 1 << 10 // with the labels of a stall and a crash
	// minEndedRanks are kept even when memory is short.
	minEndedRanks = 128
)

func newRanks() ranks {
	return ranks{byKey: map[rankKey]*rank{}, ended: map[*rank]bool{}, memory: quota.Account{Use: quota.Series}}
}

// joinRank returns the process's part in its rank, which it makes on first use.
func (p *process) joinRank() *member {
	if p.member != nil {
		return p.member
	}

	key := rankKey{workload: p.workload.name, name: text.Label(p.source.Rank())}
	r := p.ranks.byKey[key]
	if r == nil {
		r = &rank{rankKey: key}
		p.ranks.byKey[key] = r
		p.ranks.memory.Force(rankBytes)
	}
	delete(p.ranks.ended, r)

	p.member = &member{rank: r}
	r.running = append(r.running, p.member)
	r.seenIn = p.workload
	return p.member
}

func (p *process) leaveRank() {
	m := p.member
	if m == nil {
		return
	}

	r := m.rank
	m.hasEnded = true
	r.running = slices.DeleteFunc(r.running, func(running *member) bool { return running == m })
	r.endedAt = time.Now()
	r.keepLastFlight(m)
	if len(r.running) == 0 {
		p.ranks.ended[r] = true
		p.trimEndedRanks()
	}
}

func (e *Exporter) trimEndedRanks() {
	ended := len(e.ranks.ended)
	if ended <= minEndedRanks || ended <= catalog.MaxRanks && !isOverBudget() {
		return
	}

	r := slices.MinFunc(slices.Collect(maps.Keys(e.ranks.ended)), func(a, b *rank) int {
		return cmp.Or(cmp.Compare(a.trouble(), b.trouble()), a.endedAt.Compare(b.endedAt))
	})
	if e.isCurrent(r.seenIn) {
		quota.Shed(quota.Series, 1)
	}
	delete(e.ranks.ended, r)
	delete(e.ranks.byKey, r.rankKey)
	e.ranks.memory.Give(rankBytes + len(r.communicators.all)*communicatorBytes)
}

// trouble is higher for a rank whose last values tell more of how a job went wrong.
func (r *rank) trouble() int {
	const (
		none = iota
		stalledOrKilled
		faulted
	)
	switch {
	case r.crash != nil && r.crash.cause != crash.Killed:
		return faulted
	case r.crash != nil || r.ended.isStalled():
		return stalledOrKilled
	default:
		return none
	}
}

// isCurrent reports whether a workload has not expired.
func (e *Exporter) isCurrent(w *workload) bool { return e.workloads[w.name] == w }
