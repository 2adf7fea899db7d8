//go:build cgo && linux

package nvml

import (
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

var (
	memory = newQuery(nvml.Device.GetMemoryInfo_v2)
	bar1   = newQuery(nvml.Device.GetBAR1MemoryInfo) // the window through which others reach the GPU's memory
)

func memoryReadings() []reading {
	amount := func(name string, part func(nvml.Memory_v2) uint64, inMebibytes, inBytes string) reading {
		return reading{
			name: name, unit: bytes, perInstance: true, from: partOf(memory, part),
			dcgm: dcgm{inMebibytes: 1.0 / mebibyte, inBytes: 1},
		}
	}
	rows := []reading{
		amount("memory_used_bytes", func(m nvml.Memory_v2) uint64 { return m.Used }, "DEV_FB_USED", "DEV_FB_USED_BYTES"),
		amount("memory_free_bytes", func(m nvml.Memory_v2) uint64 { return m.Free }, "DEV_FB_FREE", "DEV_FB_FREE_BYTES"),
		amount("memory_reserved_bytes", func(m nvml.Memory_v2) uint64 { return m.Reserved },
			"DEV_FB_RESERVED", "DEV_FB_RESERVED_BYTES"),
		amount("memory_capacity_bytes", func(m nvml.Memory_v2) uint64 { return m.Total },
			"DEV_FB_TOTAL", "DEV_FB_CAPACITY_BYTES"),
		{
			name: "memory_used_ratio", unit: ratio, perInstance: true, from: source{read: memoryShare},
			dcgm: dcgm{"DEV_FB_USED_PERCENT": 1},
		},
	}

	wholeMebibytes := func(bytes float64) float64 { return math.Floor(bytes / mebibyte) }
	for _, part := range []struct {
		inMebibytes, inBytes string
		from                 source
	}{
		{"DEV_BAR1_TOTAL", "DEV_BAR1_CAPACITY_BYTES", partOf(bar1, func(m nvml.BAR1Memory) uint64 { return m.Bar1Total })},
		{"DEV_BAR1_USED", "DEV_BAR1_USED_BYTES", partOf(bar1, func(m nvml.BAR1Memory) uint64 { return m.Bar1Used })},
		{"DEV_BAR1_FREE", "DEV_BAR1_FREE_BYTES", partOf(bar1, func(m nvml.BAR1Memory) uint64 { return m.Bar1Free })},
	} {
		rows = append(rows,
			dcgmOnly(part.inMebibytes, part.from.then(wholeMebibytes), everyPass).ofEachInstance(),
			dcgmOnly(part.inBytes, part.from, everyPass).ofEachInstance())
	}
	return rows
}

// memoryShare is the share in use of what the driver does not keep.
func memoryShare(p *pass) (float64, nvml.Return) {
	m, ret := memory.answer(p)
	return float64(m.Used) / float64(m.Total-m.Reserved), ret
}
