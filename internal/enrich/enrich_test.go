package enrich

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestOccupancy(t *testing.T) {
	hopper := DeviceLimits(gpulog.Facts{
		"compute_major": "9", "threads_per_sm": "2048", "blocks_per_sm": "32", "registers_per_sm": "65536", "shared_per_sm": "233472", "shared_reserved": "1024",
	})
	for _, c := range []struct {
		threads, registers uint16
		shared             uint32
		want               float64
	}{{256, 32, 0, 1}, {256, 33, 0, 0.75}, {32, 16, 0, 0.5}, {128, 16, 41024, 5 * 128 / 2048.}, {1024, 255, 0, 0}, {0, 16, 0, 0}} {
		got, known := hopper.Occupancy(&gpulog.Work{Block: [3]uint16{c.threads, 1, 1}, Registers: c.registers, Shared: c.shared})
		testkit.Equal(t, "occupancy", []any{got, known}, []any{c.want, c.want > 0})
	}
}

func TestMemoryAsItStood(t *testing.T) {
	var h History
	h.Add([]gpulog.Memory{{Time: 30, Bytes: 3}, {Time: 10, Bytes: 1}, {Time: 20, Bytes: 9, Device: 1}})
	for start, want := range map[int64]uint64{5: 0, 10: 1, 25: 1, 40: 3} {
		m, _ := h.At(gpulog.DeviceMemory, &gpulog.Work{Start: start})
		testkit.Equal(t, "bytes", m.Bytes, want)
	}
}
