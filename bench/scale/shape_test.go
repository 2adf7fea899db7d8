//go:build cgo && linux

package scale

import (
	"slices"
	"testing"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// shape is one scrape of the real exporter. Its GPUs are called GPU-0 and so on, and its ranks count from 0.
type shape struct {
	families []*dto.MetricFamily
	seconds  float64 // in which the counters reached their values
	hung     bool
}

// ownFamilies returns what the real binary says of itself, with no workload and no device.
func ownFamilies(t testing.TB, args ...string) []*dto.MetricFamily {
	exporter := e2e.Serve(t, nil, args...)
	return testkit.Must(scrape.Fetch(t.Context(), exporter.URL()))(t)
}

// with adds the families that the shape lacks.
func (s shape) with(more []*dto.MetricFamily) shape {
	s.families = slices.Clone(s.families)
	for _, family := range more {
		sameName := func(f *dto.MetricFamily) bool { return f.GetName() == family.GetName() }
		if !slices.ContainsFunc(s.families, sameName) {
			s.families = append(s.families, family)
		}
	}
	return s
}

// ofPod returns the series that name a pod, or with "" those that name none.
func (s shape) ofPod(pod string) shape {
	part := shape{seconds: s.seconds}
	for _, family := range s.families {
		kept := slices.DeleteFunc(slices.Clone(family.GetMetric()), func(m *dto.Metric) bool {
			return labelOf(m, "pod") != pod
		})
		if len(kept) > 0 {
			part.families = append(part.families, withMetrics(family, kept))
		}
	}
	return part
}

func (s shape) size() (series int) {
	for _, family := range s.families {
		series += len(family.GetMetric())
	}
	return series
}

func withMetrics(family *dto.MetricFamily, metrics []*dto.Metric) *dto.MetricFamily {
	return &dto.MetricFamily{Name: family.Name, Help: family.Help, Type: family.Type, Metric: metrics}
}

func labelOf(m *dto.Metric, name string) string {
	for _, pair := range m.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}
