package enrich

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Limits are what one multiprocessor of a device can hold.
type Limits struct{ threads, blocks, registers, shared, reserved, sharedUnit int }

// DeviceLimits reads the limits from a device's facts.
func DeviceLimits(f gpulog.Facts) Limits {
	l := Limits{f.Int("threads_per_sm"), f.Int("blocks_per_sm"), f.Int("registers_per_sm"), f.Int("shared_per_sm"), f.Int("shared_reserved"), 128}
	if f.Int("compute_major") < 8 {
		l.sharedUnit = 256
	}
	return l
}

// Occupancy returns the share of a multiprocessor's warps that a launch could fill, given the
// threads, registers and shared memory of its blocks. It is false when any of them is unknown.
func (l Limits) Occupancy(w *gpulog.Work) (float64, bool) {
	const warp, registerUnit, schedulers = 32, 256, 4
	warps := (int(w.Block[0])*int(w.Block[1])*int(w.Block[2]) + warp - 1) / warp
	if warps == 0 || w.Registers == 0 || min(l.threads/warp, l.blocks, l.registers, l.shared) <= 0 || l.reserved < 0 {
		return 0, false
	}
	// Each scheduler has its own quarter of the registers.
	byRegisters := l.registers / schedulers / roundUp(int(w.Registers)*warp, registerUnit) * schedulers / warps
	blocks := min(l.blocks, l.threads/warp/warps, byRegisters)
	if shared := roundUp(int(w.Shared)+l.reserved, l.sharedUnit); shared > 0 {
		blocks = min(blocks, l.shared/shared)
	}
	return float64(blocks*warps) / float64(l.threads/warp), blocks > 0
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
