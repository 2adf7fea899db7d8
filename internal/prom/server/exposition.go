package server

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// Text is Prometheus's text format.
var Text = expfmt.NewFormat(expfmt.TypeTextPlain)

// Decode reads all of an exposition.
func Decode(r io.Reader, format expfmt.Format) (families []*dto.MetricFamily, err error) {
	for decoder := expfmt.NewDecoder(r, format); ; {
		family := &dto.MetricFamily{}
		if err := decoder.Decode(family); errors.Is(err, io.EOF) {
			return families, nil
		} else if err != nil {
			return families, err
		}
		families = append(families, family)
	}
}

// WriteText writes families in the text format.
func WriteText(w io.Writer, families []*dto.MetricFamily) error {
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

// Both returns a gatherer of the families of two whose names differ. Unlike prometheus.Gatherers it
// does not check each series again, which would be most of the cost of a scrape.
func Both(a, b prometheus.Gatherer) prometheus.GathererFunc {
	return func() ([]*dto.MetricFamily, error) {
		first, err := a.Gather()
		second, other := b.Gather()
		all := append(first, second...)
		slices.SortFunc(all, func(x, y *dto.MetricFamily) int { return strings.Compare(x.GetName(), y.GetName()) })
		return all, errors.Join(err, other)
	}
}
