package exporter

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// table holds the rows of one of the catalog's tables, and keeps their number under its cap.
//
// A new row is a candidate, which no scrape shows. At each scrape the candidates with the highest priority take the
// free places, or those of rows with far less, and what the rest have gathered moves to an "other" row. A row that
// loses its place is retired: its values freeze, and it is shown a while longer so that every scraper sees them.
type table struct {
	catalog.Table
	families       []*metric.Family // by column
	maxRows        int
	expiry         time.Duration
	classicBuckets bool

	rows       map[string]*row // those that are shown and the candidates, by rowKey
	shown      []*row
	candidates []*row
	retired    []*row
	scratch    []*row // kept so that a scrape allocates less

	scrapedAt time.Time
	epoch     int // counts scrapes, from 1 so that a new rowRef is stale
}

// spareCandidates is how many more candidates than places a table takes between two scrapes.
const spareCandidates = 4096

func newTable(declared catalog.Table, o Options) *table {
	t := &table{
		Table:          declared,
		families:       declared.Families(),
		maxRows:        declared.Cap(o.MaxKernels),
		expiry:         o.Expiry,
		classicBuckets: o.ClassicBuckets,
		rows:           map[string]*row{},
		epoch:          1,
	}
	if t.Lasting {
		t.expiry = noExpiry
	}
	return t
}

func rowKey(labels []string) string { return strings.Join(labels, "\x00") }

// row returns the row for some label values, or an "other" row if there are too many. It is valid until the next
// scrape, or for ever in a lasting table with no cap.
func (t *table) row(labels ...string) *row {
	r := t.rows[rowKey(labels)]
	if r == nil {
		r = t.newRow(labels)
	}
	r.touched = true
	return r
}

func (t *table) newRow(labels []string) *row {
	uncapped := t.Overflow == 0 || labels[len(labels)-1] == gpulog.Other
	if !uncapped && len(t.candidates) >= t.maxRows+spareCandidates {
		return t.otherRow(labels)
	}

	r := &row{labels: slices.Clone(labels), uncapped: uncapped}
	t.rows[rowKey(labels)] = r
	if uncapped {
		t.show(r)
	} else {
		t.candidates = append(t.candidates, r)
	}
	return r
}

// otherRow returns the row that stands for the given labels when they have no place of their own.
func (t *table) otherRow(labels []string) *row {
	other := slices.Clone(labels)
	for i := len(other) - t.Overflow; i < len(other); i++ {
		other[i] = gpulog.Other
	}
	return t.row(other...)
}

func (t *table) show(r *row) {
	r.pairs = prometheus.MakeLabelPairs(t.families[0].Desc, r.labels)
	t.shown = append(t.shown, r)
}
