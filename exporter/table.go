package exporter

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// table is a set of metrics with the same labels, whose series come and go together.
//
// A new row is a candidate. At each scrape the candidates with the most merit take the free
// places, or those of rows with far less, and what the others gathered moves to an `other` row.
type table struct {
	columns []column
	open    int // how many labels, from the last, become `other`
	limit   int
	expiry  time.Duration
	lasting bool // a row keeps its place for good
	merit   int  // the column by which rows earn a place

	rows    map[string]*row
	shown   []*row
	retired []*row // out of rows and frozen, but still shown so that every scraper sees their end
	waiting []*row
	spare   []*row
	settled time.Time
	epoch   int // a ref from an earlier one must look its row up again
}

type column struct {
	name, help string
	kind       dto.MetricType
	per        float64 // values are kept in units of 1/per
	optional   bool    // absent until it has had a value
	classic    []float64
	family     *metric.Family
}

const maxColumns = 6

type row struct {
	values  [maxColumns]float64
	spreads [maxColumns]*histogram.Histogram
	has     uint8 // which optional columns have a value
	touched bool  // since the last scrape
	isOther bool

	labels   []string
	pairs    []*dto.LabelPair
	exemplar *dto.Exemplar
	active   time.Time
	score    float64 // recent merit
	counted  float64 // how much of the merit column score has taken in
}

const (
	spareCandidates = 4096
	halfLife        = time.Minute
	retirement      = 2 * time.Minute
)

func newTable(labels []string, open, limit int, expiry time.Duration, columns []column) *table {
	for i, c := range columns {
		columns[i].family = metric.New(c.kind, c.name, c.help, labels...)
	}
	return &table{columns: columns, open: open, limit: limit, expiry: expiry, rows: map[string]*row{}, epoch: 1}
}

func key(labels []string) string { return strings.Join(labels, "\x00") }

// row returns the row for some labels, or an `other` row if there are too many. It is good until
// the next scrape, or for ever in a lasting table with no open labels.
func (t *table) row(labels ...string) *row {
	r := t.rows[key(labels)]
	switch {
	case r != nil:
	case t.open == 0 || labels[len(labels)-1] == gpulog.Other:
		r = &row{labels: slices.Clone(labels), isOther: true}
		t.rows[key(labels)] = r
		t.show(r)
	case len(t.waiting) >= t.limit+spareCandidates:
		return t.other(labels)
	default:
		r = &row{labels: slices.Clone(labels)}
		t.rows[key(labels)], t.waiting = r, append(t.waiting, r)
	}
	r.touched = true
	return r
}

func (t *table) other(labels []string) *row {
	return t.row(slices.Concat(labels[:len(labels)-t.open], slices.Repeat([]string{gpulog.Other}, t.open))...)
}

func (t *table) show(r *row) {
	r.pairs, t.shown = prometheus.MakeLabelPairs(t.columns[0].family.Desc, r.labels), append(t.shown, r)
}

// ref finds a row again without a lookup, which is what keeps a record cheap.
type ref struct {
	row    *row
	epoch  int
	labels []string
}

func (f *ref) in(t *table) *row {
	if f.epoch != t.epoch {
		f.find(t)
	}
	return f.row
}

func (f *ref) find(t *table) { f.row, f.epoch = t.row(f.labels...), t.epoch }

func (r *row) add(column int, v float64) { r.values[column] += v; r.has |= 1 << column }
func (r *row) set(column int, v float64) { r.values[column] = v; r.has |= 1 << column }

func (r *row) spread(column int) *histogram.Histogram {
	if r.spreads[column] == nil {
		r.spreads[column] = new(histogram.Histogram)
		r.has |= 1 << column
	}
	return r.spreads[column]
}

// settle decides which rows the coming scrape shows.
func (t *table) settle(now time.Time) {
	decay := math.Exp2(-float64(now.Sub(t.settled)) / float64(halfLife))
	t.settled, t.epoch = now, t.epoch+1
	for _, r := range t.rows {
		r.score, r.counted = r.score*decay+r.values[t.merit]-r.counted, r.values[t.merit]
		if r.touched {
			r.active = now
		}
	}
	t.retired = slices.DeleteFunc(t.retired, func(r *row) bool { return now.Sub(r.active) > retirement })
	t.shown = t.forget(t.shown, func(r *row) bool { return now.Sub(r.active) > t.expiry })
	t.waiting = t.forget(t.waiting, func(r *row) bool { return !r.touched })
	if len(t.waiting) > 0 {
		t.promote(now)
	}
	for _, r := range t.waiting {
		other := t.other(r.labels)
		other.active = now
		t.move(r, other)
	}
	for _, r := range t.rows {
		r.touched = false
	}
}

func (t *table) forget(rows []*row, gone func(*row) bool) []*row {
	return slices.DeleteFunc(rows, func(r *row) bool {
		if !gone(r) {
			return false
		}
		delete(t.rows, key(r.labels))
		return true
	})
}

func (t *table) promote(now time.Time) {
	byScore := func(a, b *row) int { return cmp.Or(cmp.Compare(b.score, a.score), slices.Compare(a.labels, b.labels)) }
	slices.SortFunc(t.waiting, byScore)
	holders := slices.DeleteFunc(slices.Clone(t.shown), func(r *row) bool { return r.isOther })
	slices.SortFunc(holders, byScore)
	free := t.limit - len(holders)
	t.waiting = slices.DeleteFunc(t.waiting, func(r *row) bool {
		if slices.ContainsFunc(t.retired, func(old *row) bool { return slices.Equal(old.labels, r.labels) }) {
			return false
		}
		if free > 0 {
			free--
		} else if last := len(holders) - 1; !t.lasting && last >= 0 && len(t.retired) <= t.limit/4 && r.score > 2*holders[last].score {
			weakest := holders[last]
			weakest.active, holders = now, holders[:last]
			t.shown = t.forget(t.shown, func(r *row) bool { return r == weakest })
			t.retired = append(t.retired, weakest)
		} else {
			return false
		}
		t.show(r)
		return true
	})
}

// move empties a candidate into other. Gauges have no sum, so they are left out.
func (t *table) move(r, other *row) {
	for i, c := range t.columns {
		switch {
		case r.spreads[i] != nil:
			other.spread(i).Merge(r.spreads[i])
		case c.kind == metric.Counter:
			other.values[i] += r.values[i]
			other.has |= r.has & (1 << i)
		default:
			continue
		}
		r.values[i], r.spreads[i], r.has = 0, nil, r.has&^(1<<i)
	}
	r.counted = r.values[t.merit]
}
