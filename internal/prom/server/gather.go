package server

import (
	"errors"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// Both joins two gatherers that have no family in common. Unlike prometheus.Gatherers it does not
// check each series again, which would be most of the cost of a scrape.
func Both(a, b prometheus.Gatherer) prometheus.GathererFunc {
	return func() ([]*dto.MetricFamily, error) {
		fromA, errA := a.Gather()
		fromB, errB := b.Gather()
		families := slices.Concat(fromA, fromB)
		slices.SortFunc(families, compareNames)
		return families, errors.Join(errA, errB)
	}
}

func compareNames(a, b *dto.MetricFamily) int {
	return strings.Compare(a.GetName(), b.GetName())
}
