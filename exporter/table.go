package exporter

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// table holds the rows of one of the catalog's tables, and keeps their number under its cap.
//
// A new row is a candidate, which no scrape shows. At each scrape the best candidates take the free places, or those
// of weaker rows, and what the rest have gathered moves to an "other" row (settle.go, contest.go). Between
// scrapes, light candidates are evicted to make room for new ones (evict.go). Whatever leaves a row is kept in a
// history, from which totals are made (history.go).
type table struct {
	*layout
	maxRows        int
	maxCandidates  int
	expiry         time.Duration
	classicBuckets bool

	rows       map[string]*row // those that take records, by rowKey
	frozen     map[string]*row // the retired and the "other" rows, by rowKey
	candidates []*row          // with the unnamed rows
	shown      []*row          // the placed and the frozen rows
	scratch    []*row          // kept so that a scrape allocates less
	history    *history        // nil in a table that is not live

	// These describe the evictions since the last scrape.
	evictedAt     float64 // the most weight, with its head start, that an evicted row had
	evictedWeight float64 // of them all

	memory *quota.Account // nil in a table that is made for one snapshot

	scrapes       int
	scrapedAt     time.Time
	earliestBirth int64 // of a series that is new in that scrape, in Unix nanoseconds
}

// tableSet has a table for each of the catalog's.
type tableSet [len(catalog.Tables)]*table

func newTable(declared *layout, o Options) *table {
	places := declared.Cap(o.MaxKernels)
	return &table{
		layout:         declared,
		maxRows:        places,
		maxCandidates:  candidatesFor(places),
		expiry:         o.Expiry,
		classicBuckets: o.ClassicBuckets,
		rows:           map[string]*row{},
		frozen:         map[string]*row{},
		memory:         &quota.Account{Use: quota.Series},
	}
}

func newLiveTable(declared *layout, o Options) *table {
	t := newTable(declared, o)
	t.history = newHistory(declared, o)
	if t.Lasting {
		t.expiry = noExpiry
	}
	return t
}

func rowKey(labels []string) string { return strings.Join(labels, "\x00") }

// row returns the row for a record of some weight. It keeps labels, which must not change. The row is valid until the
// next call or scrape; in a lasting table with no cap, for as long as its workload runs.
func (t *table) row(weight float64, labels []string) *row {
	key := rowKey(labels)
	r := t.rows[key]
	if r == nil {
		r = t.newRow(labels)
		t.rows[key] = r
	}
	r.touched = true
	r.weight += weight
	return r
}

func (t *table) newRow(labels []string) *row {
	if len(t.candidates) >= t.maxCandidates {
		t.evict()
	}

	r := &row{labels: labels, since: time.Now().UnixNano(), headStart: t.evictedAt}
	if t.Overflow == 0 {
		t.show(r, placed)
		return r
	}

	if t.isOther(labels) {
		r.state = unnamed
	}
	t.candidates = append(t.candidates, r)
	t.charge(r)
	return r
}

func (t *table) isOther(labels []string) bool {
	names := labels[len(labels)-t.Overflow:]
	return !slices.ContainsFunc(names, func(label string) bool { return label != gpulog.Other })
}

// otherLabels returns the labels that stand for the given ones when they have no place of their own.
func (t *table) otherLabels(labels []string) []string {
	labels = slices.Clone(labels)
	for i := len(labels) - t.Overflow; i < len(labels); i++ {
		labels[i] = gpulog.Other
	}
	return labels
}

func (t *table) show(r *row, as state) {
	r.state = as
	r.series = &series{pairs: prometheus.MakeLabelPairs(t.families[0].Desc, r.labels)}
	t.shown = append(t.shown, r)
	t.charge(r)
}

// moveToOther empties the sums of a row that has no place into an "other" row, and into the history.
func (t *table) moveToOther(r *row) {
	t.addToOther(r, t.otherLabels(r.labels))
	t.history.add(r)
	r.clearSums(t.Columns)
}

func (t *table) addToOther(r *row, labels []string) {
	key := rowKey(labels)
	sum := t.frozen[key]
	if sum == nil {
		sum = &row{labels: labels, since: r.since}
		t.frozen[key] = sum
		t.show(sum, other)
	}
	sum.touched = true
	sum.addSums(r, t.Columns)
}

// drop takes a row out of the table, and keeps its values in the history. It stays in the lists until a sweep.
func (t *table) drop(r *row) {
	if r.state != other { // the history has those values already, by name
		t.history.add(r)
	}
	t.remove(r)
}

// remove is drop for a row whose values have gone elsewhere.
func (t *table) remove(r *row) {
	if r.state.takesRecords() {
		delete(t.rows, rowKey(r.labels))
	} else {
		delete(t.frozen, rowKey(r.labels))
	}
	if t.memory != nil {
		t.memory.Give(r.charged)
	}
	*r = row{state: gone} // a reference may keep it alive
}

// sweep takes the rows that have left the table out of its lists.
func (t *table) sweep() {
	hasLeft := func(r *row) bool { return r.state == gone || r.state == evicted }
	t.candidates = slices.DeleteFunc(t.candidates, hasLeft)
	t.shown = slices.DeleteFunc(t.shown, hasLeft)
}
