package exporter

import (
	"slices"
	"time"
	"unsafe"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// row holds the values of a table that have the same labels, one for each column.
type row struct {
	state   state
	touched bool      // it has been looked up since the last scrape
	present columnSet // those that have had a value, which matters only for optional columns

	awaitsTime bool // its last record counted launches whose time is yet to come
	heldOver   bool // it kept its sums at the last scrape, as a candidate that had no time yet

	// weight ranks the rows of a table: time, if they have any, or else records. This is what came since the last scrape.
	weight     float64
	values     [catalog.MaxColumns]float64
	histograms [catalog.MaxColumns]*histogram.Histogram

	earlierWeight float64 // of the values from before the last scrape
	priority      float64 // the weight of recent scrapes, fading with time
	headStart     float64 // the most weight that it may have had before, when it was evicted

	labels   []string
	since    int64   // when it was made, in Unix nanoseconds
	charged  int     // bytes, to its table's account
	series   *series // nil until it is shown
	exemplar *dto.Exemplar
}

// state is where a row stands in its table.
type state uint8

const (
	candidate state = iota // it takes records, and is not shown
	unnamed                // the same, for records with no name of their own; it is never placed or evicted
	placed                 // it takes records, and is shown
	retired                // it has lost its place: it is shown a while longer, and does not change
	other                  // it shows the sum of what had no place
	evicted                // it has left the table, to make room for other candidates
	gone                   // it has left the table for another reason
)

// takesRecords reports whether a row in this state is in table.rows.
func (s state) takesRecords() bool { return s <= placed }

// series is what a row needs only while scrapes show it.
type series struct {
	pairs    []*dto.LabelPair
	created  [catalog.MaxColumns]*timestamppb.Timestamp
	activeAt time.Time // the last scrape that found it changed
}

func compareLabels(a, b *row) int { return slices.Compare(a.labels, b.labels) }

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
	r.present.remove(column)
}

// addSums adds another row's counters and histograms.
func (r *row) addSums(from *row, columns []catalog.Column) {
	r.since = min(r.since, from.since)
	for i, column := range columns {
		switch {
		case from.histograms[i] != nil:
			r.histogram(i).Merge(from.histograms[i])
		case column.Type == metric.Counter && (!column.Optional || from.present.has(i)):
			r.add(i, from.values[i])
		}
	}
}

// clearSums empties what addSums would take.
func (r *row) clearSums(columns []catalog.Column) {
	for i, column := range columns {
		if h := r.histograms[i]; h != nil {
			*h = histogram.Histogram{} // in place, since a kernel may point to it
		} else if column.Type == metric.Counter {
			r.clear(i)
		}
	}
	r.weight = 0
	r.earlierWeight = 0
}

// takeGauges takes over the gauges that a later row has.
func (r *row) takeGauges(later *row, columns []catalog.Column) {
	for i, column := range columns {
		switch {
		case column.Type != metric.Gauge || !later.present.has(i):
		case column.Peak:
			r.set(i, max(r.values[i], later.values[i]))
		default:
			r.set(i, later.values[i])
		}
	}
}

// bytes estimates the row's memory.
func (r *row) bytes() int {
	const (
		indexBytes  = 100 // its entries in a map and a list
		seriesBytes = 700 // label pairs and times
	)
	bytes := int(unsafe.Sizeof(*r)) + indexBytes + 2*labelBytes(r.labels) // its key repeats the labels
	if r.series != nil {
		bytes += seriesBytes
	}
	for _, h := range r.histograms {
		if h != nil {
			bytes += h.Bytes()
		}
	}
	return bytes
}

func labelBytes(labels []string) int {
	bytes := 0
	for _, label := range labels {
		bytes += int(unsafe.Sizeof(label)) + len(label)
	}
	return bytes
}
