package exporter

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

const (
	// priorityHalfLife is how fast a row's past stops counting for its priority.
	priorityHalfLife = time.Minute
	// displacingFactor is how many times a row's priority a candidate needs to take its place. The margin keeps
	// rows of about equal priority from changing places at each scrape.
	displacingFactor = 2
	// retirement is how long a row is still shown after it has lost its place.
	retirement = 2 * time.Minute
	// placesPerRetired bounds the retired rows to about a quarter of the cap.
	placesPerRetired = 4
)

// settle decides which rows the scrape at now shows.
func (t *table) settle(now time.Time) {
	t.epoch++
	t.updatePriorities(now)
	t.dropIdle(now)
	t.promote(now)

	for _, candidate := range t.candidates {
		other := t.otherRow(candidate.labels)
		other.activeAt = now
		t.move(candidate, other)
	}
	for _, r := range t.rows {
		r.touched = false
	}
}

func (t *table) updatePriorities(now time.Time) {
	decay := math.Exp2(-float64(now.Sub(t.scrapedAt)) / float64(priorityHalfLife))
	t.scrapedAt = now

	for _, r := range t.rows {
		growth := r.values[t.RankBy] - r.ranked
		r.ranked = r.values[t.RankBy]
		r.priority = r.priority*decay + growth
		if r.touched {
			r.activeAt = now
		}
	}
}

func (t *table) dropIdle(now time.Time) {
	t.retired = slices.DeleteFunc(t.retired, func(r *row) bool { return now.Sub(r.activeAt) > retirement })
	t.shown = t.forget(t.shown, func(r *row) bool { return now.Sub(r.activeAt) > t.expiry })
	t.candidates = t.forget(t.candidates, func(r *row) bool { return !r.touched })
}

// forget removes the rows that are gone from a list, which it returns, and from t.rows.
func (t *table) forget(list []*row, gone func(*row) bool) []*row {
	return slices.DeleteFunc(list, func(r *row) bool {
		if !gone(r) {
			return false
		}
		delete(t.rows, rowKey(r.labels))
		return true
	})
}

// promote shows the candidates that deserve a place.
func (t *table) promote(now time.Time) {
	if len(t.candidates) == 0 {
		return
	}

	holders := slices.DeleteFunc(slices.Clone(t.shown), func(r *row) bool { return r.uncapped })
	free := t.maxRows - len(holders)
	slices.SortFunc(holders, highestPriorityFirst)
	slices.SortFunc(t.candidates, highestPriorityFirst)

	t.candidates = slices.DeleteFunc(t.candidates, func(candidate *row) (promoted bool) {
		weakest := len(holders) - 1
		switch {
		case t.isRetired(candidate.labels): // a scrape cannot show the same labels twice
			return false
		case free > 0:
			free--
		case weakest >= 0 && t.mayDisplace(candidate, holders[weakest]):
			t.retire(holders[weakest], now)
			holders = holders[:weakest]
		default:
			return false
		}
		t.show(candidate)
		return true
	})
}

func highestPriorityFirst(a, b *row) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), slices.Compare(a.labels, b.labels))
}

func (t *table) isRetired(labels []string) bool {
	return slices.ContainsFunc(t.retired, func(r *row) bool { return slices.Equal(r.labels, labels) })
}

func (t *table) mayDisplace(candidate, holder *row) bool {
	roomToRetire := len(t.retired) <= t.maxRows/placesPerRetired
	return !t.Lasting && roomToRetire && candidate.priority > displacingFactor*holder.priority
}

func (t *table) retire(holder *row, now time.Time) {
	holder.activeAt = now
	t.shown = t.forget(t.shown, func(r *row) bool { return r == holder })
	t.retired = append(t.retired, holder)
}

// move empties a candidate into other. Gauges have no sum, so they stay.
func (t *table) move(candidate, other *row) {
	for i, column := range t.Columns {
		switch {
		case candidate.histograms[i] != nil:
			other.histogram(i).Merge(candidate.histograms[i])
			candidate.clear(i)
		case column.Type == metric.Counter && (!column.Optional || candidate.present.has(i)):
			other.add(i, candidate.values[i])
			candidate.clear(i)
		}
	}
	candidate.ranked = candidate.values[t.RankBy]
}
