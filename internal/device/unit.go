//go:build cgo && linux

package device

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// unit reads a whole GPU or one MIG instance. One goroutine uses it at a time.
type unit struct {
	lib      nvml.Interface
	handle   nvml.Device
	wanted   []bool    // by reading; cleared once NVML says that it has none
	fixed    []float64 // by reading: those that never change, once read
	hasGPM   bool
	sampleTo func(nvml.GpmSample) nvml.Return
	samples  [2]nvml.GpmSample // the older first
	sampled  bool
	query    *nvml.GpmMetricsGetType

	linkTotal float64
	linkTime  time.Time
}

// pass is one read of a unit. Readings that come from the same call share it.
type pass struct {
	*unit
	time        time.Time
	memory      func() (nvml.Memory_v2, nvml.Return)
	utilization func() (nvml.Utilization, nvml.Return)
	reasons     func() (uint64, nvml.Return)
	fields      map[uint32]nvml.FieldValue
	activity    map[nvml.GpmMetricId]nvml.GpmMetric
}

func absent() []float64 { return slices.Repeat([]float64{math.NaN()}, len(Readings)) }

func newUnit(lib nvml.Interface, handle nvml.Device, want func(*Reading) bool) *unit {
	u := &unit{lib: lib, handle: handle, fixed: absent()}
	for _, r := range Readings {
		u.wanted = append(u.wanted, want(r))
	}
	return u
}

// gone reports a result that says that the GPU or its driver is no longer there.
func gone(ret nvml.Return) bool {
	return slices.Contains([]nvml.Return{
		nvml.ERROR_GPU_IS_LOST, nvml.ERROR_RESET_REQUIRED, nvml.ERROR_UNINITIALIZED, nvml.ERROR_DRIVER_NOT_LOADED,
		nvml.ERROR_LIB_RM_VERSION_MISMATCH, nvml.ERROR_GPU_NOT_FOUND,
	}, ret)
}

func unsupported(ret nvml.Return) bool {
	return slices.Contains([]nvml.Return{
		nvml.ERROR_NOT_SUPPORTED, nvml.ERROR_FUNCTION_NOT_FOUND, nvml.ERROR_INVALID_ARGUMENT, nvml.ERROR_NO_PERMISSION, nvml.ERROR_DEPRECATED,
	}, ret)
}

// faults counts readings that were left out.
type faults struct{ failed, impossible int }

// read returns the value of each reading, or NaN. It fails if the device is gone or answers nothing.
func (u *unit) read(f *faults) ([]float64, error) {
	p := &pass{
		unit: u, time: time.Now(), memory: sync.OnceValues(u.handle.GetMemoryInfo_v2),
		utilization: sync.OnceValues(u.handle.GetUtilizationRates), reasons: sync.OnceValues(u.handle.GetCurrentClocksThrottleReasons),
	}
	p.fetchFields()
	p.fetchActivity()
	values, answered, failure := slices.Clone(u.fixed), false, nvml.SUCCESS
	for i, r := range Readings {
		if !u.wanted[i] {
			continue
		}
		v, ret := r.read(p)
		switch v *= r.scale; {
		case gone(ret):
			return nil, ret
		case unsupported(ret):
			u.wanted[i] = false
		case ret == notYet:
		case ret != nvml.SUCCESS:
			f.failed, failure = f.failed+1, ret
		case v >= 0 && v <= r.most*1.01: // ratios from two samples overshoot a little
			if values[i], answered = min(v, r.most), true; r.fixed {
				u.fixed[i], u.wanted[i] = v, false
			}
		default:
			f.impossible++
		}
	}
	if !answered && failure != nvml.SUCCESS {
		return nil, failure
	}
	return values, nil
}

func (p *pass) fetchFields() {
	var fields []nvml.FieldValue
	for i, r := range Readings {
		for _, f := range r.fields {
			if p.wanted[i] && !slices.Contains(fields, f) {
				fields = append(fields, f)
			}
		}
	}
	if len(fields) == 0 {
		return
	}
	ret := p.handle.GetFieldValues(fields)
	p.fields = make(map[uint32]nvml.FieldValue, len(fields))
	for _, f := range fields {
		if ret != nvml.SUCCESS {
			f.NvmlReturn = uint32(ret)
		}
		p.fields[f.FieldId] = f
	}
}

// fetchActivity compares a new GPM sample with the last.
func (p *pass) fetchActivity() {
	if !p.hasGPM {
		return
	}
	for i := range p.samples {
		if p.samples[i] == nil {
			sample, ret := p.lib.GpmSampleAlloc()
			if ret != nvml.SUCCESS {
				return
			}
			p.samples[i], p.query = sample, &nvml.GpmMetricsGetType{}
		}
	}
	p.samples[0], p.samples[1] = p.samples[1], p.samples[0]
	had := p.sampled
	if p.sampled = p.sampleTo(p.samples[1]) == nvml.SUCCESS; !had || !p.sampled {
		return
	}
	q := p.query
	q.Sample1, q.Sample2, q.NumMetrics = p.samples[0], p.samples[1], 0
	for i, r := range Readings {
		if p.wanted[i] && r.gpm != 0 {
			q.Metrics[q.NumMetrics] = nvml.GpmMetric{MetricId: uint32(r.gpm)}
			q.NumMetrics++
		}
	}
	if q.NumMetrics == 0 || p.lib.GpmMetricsGet(q) != nvml.SUCCESS {
		return
	}
	p.activity = map[nvml.GpmMetricId]nvml.GpmMetric{}
	for _, m := range q.Metrics[:q.NumMetrics] {
		p.activity[nvml.GpmMetricId(m.MetricId)] = m
	}
}

// dropSamples frees the GPM samples. The next pass starts afresh.
func (u *unit) dropSamples() {
	for i, s := range u.samples {
		if s != nil {
			_ = s.Free()
		}
		u.samples[i], u.sampled = nil, false
	}
}
