package server

import (
	"errors"
	"io"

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
