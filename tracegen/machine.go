package tracegen

import "github.com/gpuexporter/gpu-exporter/gpulog"

// machine reports the device's size and peaks.
type machine struct {
	Base
	device gpulog.Facts
}

func (*machine) Name() string           { return "machine" }
func (m *machine) Initialize(l *Launch) { m.device = l.Device }

func (m *machine) Finish(r *Report) {
	if p, ok := peaksOf(m.device); ok {
		r.Value("multiprocessors", "", float64(m.device.Int("sms")))
		r.Value("peak_fp32_flops", "", p.fp32)
		r.Value("peak_fp64_flops", "", p.fp64)
		r.Value("peak_bytes_per_second", "", p.bandwidth)
	}
}

type peaks struct{ fp32, fp64, bandwidth float64 }

// lanes is how many FP32 and FP64 multiply-adds a multiprocessor starts in a cycle, by compute capability.
var lanes = map[[2]int][2]float64{
	{7, 0}: {64, 32}, {7, 5}: {64, 2}, {8, 0}: {64, 32}, {8, 6}: {128, 2}, {8, 9}: {128, 2},
	{9, 0}: {128, 64}, {10, 0}: {128, 64}, {12, 0}: {128, 2},
}

func peaksOf(d gpulog.Facts) (p peaks, known bool) {
	l := lanes[[2]int{d.Int("compute_major"), d.Int("compute_minor")}]
	cycles := float64(d.Int("sms")) * float64(d.Int("clock_khz")) * 1e3
	p = peaks{2 * l[0] * cycles, 2 * l[1] * cycles, 2 * float64(d.Int("memory_clock_khz")) * 1e3 * float64(d.Int("memory_bus_bits")) / 8}
	return p, p.fp32 > 0 && p.bandwidth > 0
}
