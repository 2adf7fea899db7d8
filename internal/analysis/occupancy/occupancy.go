// Package occupancy works out a launch's theoretical occupancy: the share of a multiprocessor's warps that it could
// fill, given the threads, registers and shared memory of its blocks.
package occupancy

import "github.com/gpuexporter/gpu-exporter/gpulog"

const (
	warpThreads = 32
	// registerUnit is the multiple in which a warp gets registers.
	registerUnit = 256
	// schedulers is how many a multiprocessor has. Each has an equal share of the registers to itself.
	schedulers = 4

	// A block gets shared memory in multiples of so many bytes.
	sharedUnit             = 128
	sharedUnitBeforeAmpere = 256
	ampere                 = 8 // its major compute capability
)

// Limits are what one multiprocessor of a device can hold. With the zero value no occupancy is known.
type Limits struct {
	warps, blocks, registers int

	// These are bytes of shared memory.
	shared     int
	reserved   int // by the driver, for each block
	sharedUnit int
}

// LimitsOf reads the limits from a device's facts.
func LimitsOf(device gpulog.Facts) Limits {
	l := Limits{
		warps:      device.Int("threads_per_sm") / warpThreads,
		blocks:     device.Int("blocks_per_sm"),
		registers:  device.Int("registers_per_sm"),
		shared:     device.Int("shared_per_sm"),
		reserved:   device.Int("shared_reserved"),
		sharedUnit: sharedUnit,
	}
	if device.Int("compute_major") < ampere {
		l.sharedUnit = sharedUnitBeforeAmpere
	}
	return l
}

// Of returns a launch's occupancy, from 0 to 1. It reports false if the limits or the launch's needs are unknown, or
// if they say that no block would fit, which cannot be true of a launch that ran.
func (l Limits) Of(w *gpulog.Work) (float64, bool) {
	threads := int(w.Block[0]) * int(w.Block[1]) * int(w.Block[2])
	if threads == 0 || w.Registers == 0 || !l.known() {
		return 0, false
	}

	blockWarps := roundUp(threads, warpThreads) / warpThreads
	warpRegisters := roundUp(int(w.Registers)*warpThreads, registerUnit)
	warpsByRegisters := l.registers / schedulers / warpRegisters * schedulers

	blocks := min(l.blocks, l.warps/blockWarps, warpsByRegisters/blockWarps)
	if blockShared := roundUp(int(w.Shared)+l.reserved, l.sharedUnit); blockShared > 0 {
		blocks = min(blocks, l.shared/blockShared)
	}
	return float64(blocks*blockWarps) / float64(l.warps), blocks > 0
}

func (l Limits) known() bool {
	return min(l.warps, l.blocks, l.registers, l.shared) > 0 && l.reserved >= 0
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
