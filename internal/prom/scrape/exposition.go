package scrape

import (
	"bytes"
	"errors"
	"io"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// ReadText parses Prometheus's text format. With an error, it returns the families that it could read.
func ReadText(r io.Reader) ([]*dto.MetricFamily, error) {
	return Read(r, expfmt.NewFormat(expfmt.TypeTextPlain))
}

// Read is [ReadText] for any of the exposition formats.
func Read(r io.Reader, format expfmt.Format) ([]*dto.MetricFamily, error) {
	content, readErr := readWithinLimits(r, format)

	var families []*dto.MetricFamily
	decoder := expfmt.NewDecoder(bytes.NewReader(content), format)
	for {
		family := &dto.MetricFamily{}
		err := decoder.Decode(family)
		if errors.Is(err, io.EOF) {
			return families, readErr
		}
		if err != nil {
			return families, errors.Join(err, readErr)
		}
		families = append(families, family)
	}
}

// WriteText writes families in Prometheus's text format.
func WriteText(w io.Writer, families []*dto.MetricFamily) error {
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
