package occupancy_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/occupancy"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestOccupancy(t *testing.T) {
	hopper := gpulog.Facts{
		"compute_major": "9", "threads_per_sm": "2048", "blocks_per_sm": "32",
		"registers_per_sm": "65536", "shared_per_sm": "233472", "shared_reserved": "1024",
	}
	volta := gpulog.Facts{
		"compute_major": "7", "threads_per_sm": "2048", "blocks_per_sm": "32",
		"registers_per_sm": "65536", "shared_per_sm": "98304",
	}

	for _, c := range []struct {
		name               string
		device             gpulog.Facts
		threads, registers uint16
		shared             uint32
		want               float64 // 0 if it is unknown
	}{
		{name: "full", device: hopper, threads: 256, registers: 32, want: 1},
		{name: "by registers", device: hopper, threads: 256, registers: 33, want: 0.75},
		{name: "by blocks", device: hopper, threads: 32, registers: 16, want: 0.5},
		{name: "part of a warp", device: hopper, threads: 1, registers: 16, want: 0.5},
		{name: "by shared memory", device: hopper, threads: 128, registers: 16, shared: 41024, want: 5 * 128 / 2048.},
		{name: "in larger units", device: volta, threads: 32, registers: 16, shared: 3073, want: 29 * 32 / 2048.},
		{name: "no block fits", device: hopper, threads: 1024, registers: 255},
		{name: "unknown block", device: hopper, registers: 16},
		{name: "unknown registers", device: hopper, threads: 256},
		{name: "unknown device", threads: 256, registers: 32},
	} {
		w := &gpulog.Work{Block: [3]uint16{c.threads, 1, 1}, Registers: c.registers, Shared: c.shared}
		got, known := occupancy.LimitsOf(c.device).Of(w)
		testkit.Equal(t, c.name, got, c.want)
		testkit.Equal(t, c.name+": known", known, c.want > 0)
	}
}
