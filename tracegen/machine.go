package tracegen

import "github.com/gpuexporter/gpu-exporter/gpulog"

// machine reports the device's size and peaks.
type machine struct {
	Base
	device gpulog.Facts
}

func (*machine) Name() string { return "machine" }

func (m *machine) Initialize(l *Launch) { m.device = l.Device }

func (m *machine) Finish(r *Report) {
	peak, known := peaksOf(m.device)
	if !known {
		return
	}
	r.Value("multiprocessors", wholeLaunch, float64(m.device.Int("sms")))
	r.Value("peak_fp32_flops", wholeLaunch, peak.fp32)
	r.Value("peak_fp64_flops", wholeLaunch, peak.fp64)
	r.Value("peak_bytes_per_second", wholeLaunch, peak.bandwidth)
}

// peaks are the most that a device can do in a second.
type peaks struct {
	fp32, fp64 float64 // FLOPs
	bandwidth  float64 // bytes
	cycles     float64 // of all multiprocessors together
}

type computeCapability struct{ major, minor int }

// multiplyAdds is how many a multiprocessor starts in a cycle.
var multiplyAdds = map[computeCapability]struct{ fp32, fp64 float64 }{
	{major: 7, minor: 0}:  {fp32: 64, fp64: 32},
	{major: 7, minor: 5}:  {fp32: 64, fp64: 2},
	{major: 8, minor: 0}:  {fp32: 64, fp64: 32},
	{major: 8, minor: 6}:  {fp32: 128, fp64: 2},
	{major: 8, minor: 9}:  {fp32: 128, fp64: 2},
	{major: 9, minor: 0}:  {fp32: 128, fp64: 64},
	{major: 10, minor: 0}: {fp32: 128, fp64: 64},
	{major: 12, minor: 0}: {fp32: 128, fp64: 2},
}

const (
	flopsPerMultiplyAdd = 2
	transfersPerCycle   = 2 // of the memory's clock, since it has a double data rate
)

// peaksOf reports false if the device's facts are incomplete, or its compute capability is not in the table.
func peaksOf(device gpulog.Facts) (peak peaks, known bool) {
	capability := computeCapability{major: device.Int("compute_major"), minor: device.Int("compute_minor")}
	perCycle := multiplyAdds[capability]
	peak.cycles = float64(device.Int("sms")) * float64(device.Int("clock_khz")) * 1e3
	peak.fp32 = flopsPerMultiplyAdd * perCycle.fp32 * peak.cycles
	peak.fp64 = flopsPerMultiplyAdd * perCycle.fp64 * peak.cycles

	memoryCycles := float64(device.Int("memory_clock_khz")) * 1e3
	busBytes := float64(device.Int("memory_bus_bits")) / 8
	peak.bandwidth = transfersPerCycle * memoryCycles * busBytes

	return peak, peak.fp32 > 0 && peak.bandwidth > 0
}
