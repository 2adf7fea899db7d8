//go:build cgo && linux

package scale

import (
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// series is one that Prometheus would store.
type series struct {
	labels labels.Labels
	curve
	base      float64
	histogram *dto.Histogram // in place of base, if it is native
}

// series returns what Prometheus would make of the source's families that are wanted.
func (s *source) series(t testing.TB, native bool, wanted func(family string) bool) (all []series) {
	for _, family := range append(s.scrapeReport(), s.families...) {
		if !wanted(family.GetName()) {
			continue
		}
		moves := s.motionOf(family)
		if native && family.GetType() == dto.MetricType_HISTOGRAM {
			all = append(all, s.histograms(family, moves)...)
			continue
		}
		for _, sample := range testkit.Must(expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family))(t) {
			one := s.newSeries(sample.Metric, moves)
			one.base = float64(sample.Value)
			all = append(all, one)
		}
	}
	return all
}

func (s *source) histograms(family *dto.MetricFamily, moves motion) (all []series) {
	for _, m := range family.GetMetric() {
		metric := model.Metric{model.MetricNameLabel: model.LabelValue(family.GetName())}
		for _, pair := range m.GetLabel() {
			metric[model.LabelName(pair.GetName())] = model.LabelValue(pair.GetValue())
		}
		one := s.newSeries(metric, moves)
		one.histogram = m.GetHistogram()
		all = append(all, one)
	}
	return all
}

func (s *source) newSeries(metric model.Metric, moves motion) series {
	builder := labels.NewBuilder(labels.EmptyLabels())
	for name, value := range s.target {
		builder.Set(name, value)
	}
	for name, value := range metric {
		if value != "" {
			builder.Set(string(name), s.rename(string(name), string(value)))
		}
	}
	set := builder.Labels()
	return series{labels: set, curve: curve{source: s, motion: moves, seed: set.Hash()}}
}

// scrapeReport returns the series that Prometheus adds to each target.
func (s *source) scrapeReport() (families []*dto.MetricFamily) {
	if s.isPart {
		return nil
	}
	for name, value := range map[string]float64{
		"up":                                    1,
		"scrape_duration_seconds":               0.01,
		"scrape_samples_scraped":                float64(s.size()),
		"scrape_samples_post_metric_relabeling": float64(s.size()),
		"scrape_series_added":                   0,
	} {
		gauge := []*dto.Metric{{Gauge: &dto.Gauge{Value: &value}}}
		families = append(families, &dto.MetricFamily{Name: &name, Type: dto.MetricType_GAUGE.Enum(), Metric: gauge})
	}
	return families
}
