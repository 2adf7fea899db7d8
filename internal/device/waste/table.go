package waste

import (
	"maps"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// measure is one of the counters that an owner has for each state.
type measure int

const (
	inSeconds measure = iota
	inJoules
	inTensorSeconds
	measures
)

// counter has no series until something is added, if only 0.
type counter struct {
	value   float64
	created *timestamppb.Timestamp
}

func (c *counter) add(amount float64, now time.Time) {
	if c.created == nil {
		c.created = timestamppb.New(now)
	}
	c.value += amount
}

// row has the counters of one owner.
type row struct {
	byState map[state]*[measures]counter
	shown   time.Time // by the first scrape after its last change; zero until then
}

// retirement is how long a row that has been shown keeps its place when another needs it. By then every
// scraper has had its last value.
const retirement = 2 * time.Minute

// table holds the rows of a bounded number of owners, and those of nobody and of other, which never go.
type table struct {
	rows      map[owner]*row
	other     owner
	maxOwners int
	expiry    time.Duration // negative for none
	swept     time.Time     // when room was last looked for
}

func newTable(o Options) *table {
	t := &table{other: o.PodLabels.other(), maxOwners: o.MaxOwners, expiry: o.Expiry}
	t.rows = map[owner]*row{nobody: newRow(), t.other: newRow()}
	return t
}

func newRow() *row { return &row{byState: map[state]*[measures]counter{}} }

func (t *table) add(o owner, s state, m measure, amount float64, now time.Time) {
	r := t.rowOf(o, now)
	if r.byState[s] == nil {
		r.byState[s] = new([measures]counter)
	}
	r.byState[s][m].add(amount, now)
	r.shown = time.Time{}
}

func (t *table) rowOf(o owner, now time.Time) *row {
	if r := t.rows[o]; r != nil {
		return r
	}
	if t.isFull() && now.After(t.swept) {
		t.swept = now
		t.dropOlder(retirement, now)
	}
	if t.isFull() {
		return t.rows[t.other]
	}
	t.rows[o] = newRow()
	return t.rows[o]
}

func (t *table) isFull() bool {
	const permanent = 2
	return len(t.rows)-permanent >= t.maxOwners
}

// dropOlder drops the rows that have stood still for some time since a scrape showed them.
func (t *table) dropOlder(age time.Duration, now time.Time) {
	maps.DeleteFunc(t.rows, func(o owner, r *row) bool {
		return o != nobody && o != t.other && !r.shown.IsZero() && now.Sub(r.shown) > age
	})
}

// show calls send for each series, as a scrape does.
func (t *table) show(now time.Time, send func(owner, state, measure, counter)) {
	if t.expiry >= 0 {
		t.dropOlder(t.expiry, now)
	}
	for o, r := range t.rows {
		if r.shown.IsZero() {
			r.shown = now
		}
		for s, counters := range r.byState {
			for m, c := range counters {
				if c.created != nil {
					send(o, s, measure(m), c)
				}
			}
		}
	}
}
