//go:build cgo && linux

package nvml

import (
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// sampler fills in a sample of a GPU's or an instance's counters.
type sampler func(nvml.GpmSample) nvml.Return

// gpmSamples holds the last two samples of NVML's performance monitoring (GPM), which Hopper and later have.
// Each of its metrics describes the time between two samples.
type gpmSamples struct {
	lib          nvml.Interface
	take         sampler
	older, newer nvml.GpmSample
	newerIsValid bool
	query        *nvml.GpmMetricsGetType // it is large, so it is kept
}

// advance takes a sample, and returns the metrics of the time since the last one. It returns nil if there was none.
func (g *gpmSamples) advance(ids []nvml.GpmMetricId) map[nvml.GpmMetricId]nvml.GpmMetric {
	if !g.allocate(&g.older) || !g.allocate(&g.newer) {
		return nil
	}
	g.older, g.newer = g.newer, g.older
	olderIsValid := g.newerIsValid
	g.newerIsValid = g.take(g.newer) == nvml.SUCCESS
	if !olderIsValid || !g.newerIsValid || len(ids) == 0 {
		return nil
	}

	if g.query == nil {
		g.query = &nvml.GpmMetricsGetType{}
	}
	g.query.Sample1 = g.older
	g.query.Sample2 = g.newer
	g.query.NumMetrics = uint32(len(ids))
	for i, id := range ids {
		g.query.Metrics[i] = nvml.GpmMetric{MetricId: uint32(id)}
	}
	if g.lib.GpmMetricsGet(g.query) != nvml.SUCCESS {
		return nil
	}

	metrics := map[nvml.GpmMetricId]nvml.GpmMetric{}
	for _, m := range g.query.Metrics[:g.query.NumMetrics] {
		metrics[nvml.GpmMetricId(m.MetricId)] = m
	}
	return metrics
}

func (g *gpmSamples) allocate(sample *nvml.GpmSample) bool {
	if *sample != nil {
		return true
	}
	allocated, ret := g.lib.GpmSampleAlloc()
	if ret != nvml.SUCCESS {
		return false
	}
	*sample = allocated
	return true
}

// drop frees the samples, so that the next pass starts afresh. It does nothing on nil.
func (g *gpmSamples) drop() {
	if g == nil {
		return
	}
	for _, sample := range []nvml.GpmSample{g.older, g.newer} {
		if sample != nil {
			_ = sample.Free()
		}
	}
	g.older = nil
	g.newer = nil
	g.newerIsValid = false
}

// gpm reads one of GPM's metrics of the time since the last pass.
func gpm(id nvml.GpmMetricId) source {
	return source{gpm: id, read: func(p *pass) (float64, nvml.Return) {
		if p.gpm == nil {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		m, fetched := p.activity[id]
		ret := nvml.Return(m.NvmlReturn)
		if !fetched || ret == nvml.SUCCESS && math.IsNaN(m.Value) {
			return 0, notYet
		}
		return m.Value, ret
	}}
}
