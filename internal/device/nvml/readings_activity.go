//go:build cgo && linux

package nvml

import (
	"fmt"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

var utilization = newQuery(nvml.Device.GetUtilizationRates)

// activityReadings say how busy the GPU is.
func activityReadings() []reading {
	return slices.Concat(utilizationReadings(), multiprocessorReadings(), engineReadings(), cacheReadings())
}

func utilizationReadings() []reading {
	return []reading{
		{
			name: "utilization_ratio", unit: percent,
			from: partOf(utilization, func(u nvml.Utilization) uint32 { return u.Gpu }),
			dcgm: dcgm{"DEV_GPU_UTIL": 100, "DEV_GPU_UTIL_RATIO": 1},
		},
		{
			name: "engine_utilization_ratio/memory", unit: percent,
			from: partOf(utilization, func(u nvml.Utilization) uint32 { return u.Memory }),
			dcgm: dcgm{"DEV_MEM_COPY_UTIL": 100, "DEV_MEMORY_UTIL_RATIO": 1},
		},
		{
			name: "engine_utilization_ratio/encoder", unit: percent, from: firstOf(nvml.Device.GetEncoderUtilization),
			dcgm: dcgm{"DEV_ENC_UTIL": 100, "DEV_ENC_UTIL_RATIO": 1},
		},
		{
			name: "engine_utilization_ratio/decoder", unit: percent, from: firstOf(nvml.Device.GetDecoderUtilization),
			dcgm: dcgm{"DEV_DEC_UTIL": 100, "DEV_DEC_UTIL_RATIO": 1},
		},
	}
}

// activeShare is the row of one of GPM's percentages.
func activeShare(name string, id nvml.GpmMetricId, field string) reading {
	return reading{name: name, unit: percent, perInstance: true, from: gpm(id), dcgm: dcgm{field: 1}}
}

func cycleCount(id nvml.GpmMetricId, field string) reading {
	return dcgmOnly(field, gpm(id), everyPass).ofEachInstance()
}

func multiprocessorReadings() []reading {
	return []reading{
		activeShare("graphics_active_ratio", nvml.GPM_METRIC_GRAPHICS_UTIL, "PROF_GR_ENGINE_ACTIVE"),
		activeShare("sm_active_ratio", nvml.GPM_METRIC_SM_UTIL, "PROF_SM_ACTIVE"),
		activeShare("sm_occupancy_ratio", nvml.GPM_METRIC_SM_OCCUPANCY, "PROF_SM_OCCUPANCY"),
		activeShare("dram_active_ratio", nvml.GPM_METRIC_DRAM_BW_UTIL, "PROF_DRAM_ACTIVE"),
		activeShare("pipe_active_ratio/tensor", nvml.GPM_METRIC_ANY_TENSOR_UTIL, "PROF_PIPE_TENSOR_ACTIVE"),
		activeShare("pipe_active_ratio/fp64", nvml.GPM_METRIC_FP64_UTIL, "PROF_PIPE_FP64_ACTIVE"),
		activeShare("pipe_active_ratio/fp32", nvml.GPM_METRIC_FP32_UTIL, "PROF_PIPE_FP32_ACTIVE"),
		activeShare("pipe_active_ratio/fp16", nvml.GPM_METRIC_FP16_UTIL, "PROF_PIPE_FP16_ACTIVE"),
		activeShare("pipe_active_ratio/integer", nvml.GPM_METRIC_INTEGER_UTIL, "PROF_PIPE_INT_ACTIVE"),
		activeShare("tensor_active_ratio/imma", nvml.GPM_METRIC_IMMA_TENSOR_UTIL, "PROF_PIPE_TENSOR_IMMA_ACTIVE"),
		activeShare("tensor_active_ratio/hmma", nvml.GPM_METRIC_HMMA_TENSOR_UTIL, "PROF_PIPE_TENSOR_HMMA_ACTIVE"),
		activeShare("tensor_active_ratio/dfma", nvml.GPM_METRIC_DFMA_TENSOR_UTIL, "PROF_PIPE_TENSOR_DFMA_ACTIVE"),

		cycleCount(nvml.GPM_METRIC_SM_CYCLES_ELAPSED, "PROF_SM_CYCLES_ELAPSED_TOTAL"),
		cycleCount(nvml.GPM_METRIC_SM_CYCLES_ACTIVE, "PROF_SM_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_MMA_CYCLES_ACTIVE, "PROF_MMA_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_DMMA_CYCLES_ACTIVE, "PROF_DMMA_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_HMMA_CYCLES_ACTIVE, "PROF_HMMA_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_IMMA_CYCLES_ACTIVE, "PROF_IMMA_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_DFMA_CYCLES_ACTIVE, "PROF_DFMA_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_INTEGER_CYCLES_ACTIVE, "PROF_INT_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_FP64_CYCLES_ACTIVE, "PROF_FP64_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_FP32_CYCLES_ACTIVE, "PROF_FP32_CYCLES_ACTIVE_TOTAL"),
		cycleCount(nvml.GPM_METRIC_FP16_CYCLES_ACTIVE, "PROF_FP16_CYCLES_ACTIVE_TOTAL"),
	}
}

// engineReadings are of each engine for video, JPEG and optical flow.
func engineReadings() []reading {
	var rows []reading
	for _, engine := range []struct {
		name, field string
		first, last nvml.GpmMetricId
	}{
		{"decoder", "NVDEC", nvml.GPM_METRIC_NVDEC_0_UTIL, nvml.GPM_METRIC_NVDEC_7_UTIL},
		{"jpeg", "NVJPG", nvml.GPM_METRIC_NVJPG_0_UTIL, nvml.GPM_METRIC_NVJPG_7_UTIL},
		{"optical_flow", "NVOFA", nvml.GPM_METRIC_NVOFA_0_UTIL, nvml.GPM_METRIC_NVOFA_1_UTIL},
	} {
		for i := range engine.last - engine.first + 1 {
			name := fmt.Sprintf("%s_active_ratio/%d", engine.name, i)
			rows = append(rows, activeShare(name, engine.first+i, fmt.Sprintf("PROF_%s%d_ACTIVE", engine.field, i)))
		}
	}
	return rows
}

// cacheReadings are the shares of the requests for the host's memory, or a peer's, that the cache had or missed.
func cacheReadings() []reading {
	share := func(name string, id nvml.GpmMetricId, field string) reading {
		return reading{name: name, unit: percent, from: gpm(id), dcgm: dcgm{field: 100, field + "_RATIO": 1}}
	}
	return []reading{
		share("cache_hit_ratio/host", nvml.GPM_METRIC_HOSTMEM_CACHE_HIT, "PROF_HOSTMEM_CACHE_HIT"),
		share("cache_miss_ratio/host", nvml.GPM_METRIC_HOSTMEM_CACHE_MISS, "PROF_HOSTMEM_CACHE_MISS"),
		share("cache_hit_ratio/peer", nvml.GPM_METRIC_PEERMEM_CACHE_HIT, "PROF_PEERMEM_CACHE_HIT"),
		share("cache_miss_ratio/peer", nvml.GPM_METRIC_PEERMEM_CACHE_MISS, "PROF_PEERMEM_CACHE_MISS"),
	}
}
