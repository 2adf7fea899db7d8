package exporter

import (
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
)

// row holds the series of a table that have the same label values, one for each column.
type row struct {
	values     [catalog.MaxColumns]float64
	histograms [catalog.MaxColumns]*histogram.Histogram
	present    columnSet // those that have had a value, which matters only for optional columns
	touched    bool      // it has been looked up since the last scrape
	uncapped   bool      // it takes no place under the cap: it is an "other" row, or its table has no cap

	labels   []string
	pairs    []*dto.LabelPair // nil until the row is shown
	exemplar *dto.Exemplar

	// The scrapes keep these.
	activeAt time.Time // the last scrape that found it touched
	priority float64   // the recent growth of the column that its table ranks by
	ranked   float64   // how much of that column's value priority has taken in
}

// columnSet has a bit for each column.
type columnSet uint8

func (s *columnSet) add(column int)     { *s |= 1 << column }
func (s *columnSet) remove(column int)  { *s &^= 1 << column }
func (s columnSet) has(column int) bool { return s&(1<<column) != 0 }

func (r *row) add(column int, v float64) {
	r.values[column] += v
	r.present.add(column)
}

func (r *row) set(column int, v float64) {
	r.values[column] = v
	r.present.add(column)
}

// histogram returns a column's histogram, which it makes on first use.
func (r *row) histogram(column int) *histogram.Histogram {
	if r.histograms[column] == nil {
		r.histograms[column] = new(histogram.Histogram)
		r.present.add(column)
	}
	return r.histograms[column]
}

func (r *row) clear(column int) {
	r.values[column] = 0
	r.histograms[column] = nil
	r.present.remove(column)
}

// rowRef finds a row again without a lookup, which is what keeps a record cheap. It looks the row up once after
// each scrape, since a scrape may drop rows, and that lookup is what marks the row as touched.
type rowRef struct {
	row    *row
	epoch  int // of the table, when row was looked up
	labels []string
}

// in returns the row. The table must be the same in every call.
func (ref *rowRef) in(t *table) *row {
	if ref.epoch != t.epoch {
		ref.refresh(t)
	}
	return ref.row
}

// refresh is kept out of line so that in stays small enough to be inlined.
//
//go:noinline
func (ref *rowRef) refresh(t *table) {
	ref.row = t.row(ref.labels...)
	ref.epoch = t.epoch
}
