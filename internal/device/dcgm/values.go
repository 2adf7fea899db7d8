package dcgm

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// engineActive needs GPM, which GPUs before Hopper lack. Tools such as OpenCost read no other field for a GPU's use,
// so those GPUs serve their plain utilisation for it, which is also the share of the time in which any kernel ran.
const engineActive = "PROF_GR_ENGINE_ACTIVE"

func (f *Field) servedHelp() string {
	if f.spelling != engineActive {
		return f.Help
	}
	return strings.TrimSpace(f.Help + " (Before Hopper: NVML's plain utilisation.)")
}

// text returns a field as a label's value, or "".
func (f *Field) text(s *subject) string {
	if value, known := f.value(s); known {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return s.gpu.Facts[f.source.Fact]
}

// value returns a field in DCGM's unit.
func (f *Field) value(s *subject) (value float64, known bool) {
	value, known = f.reading(s)
	return f.convert(value), known
}

// reading returns a field in its base unit. A MIG instance repeats what only its GPU has.
func (f *Field) reading(s *subject) (value float64, known bool) {
	if !s.gpu.Up() {
		return 0, false
	}
	values := s.gpu.Values
	if f.source.PerInstance {
		values = s.part.Values
	}
	name := f.source.Reading
	if f.spelling == engineActive && s.gpu.Facts[nvml.FactGPM] == "0" {
		name = "utilization_ratio"
	}
	value, known = values[name]
	return value, known
}

// roundingError is more than a whole number gains from a trip to the base unit and back.
const roundingError = 1e-6

func (f *Field) convert(value float64) float64 {
	factor := f.source.Factor
	value *= factor

	inMebibytes := strings.HasPrefix(f.spelling, "DEV_FB_") && factor < 1
	if inMebibytes {
		return math.Floor(value)
	}
	if factor != 1 && math.Abs(value-math.Round(value)) < roundingError {
		return math.Round(value)
	}
	return value
}

// splitByPod names the fields that a shared GPU has for each pod, with the reading that gives a pod's part.
var splitByPod = map[string]string{
	"DEV_GPU_UTIL": device.ProcessUtilization,
	"DEV_FB_USED":  device.ProcessMemory,
}

func (f *Field) isSplitByPod() bool { return f.Type != labelType && splitByPod[f.spelling] != "" }

// podsValue returns one pod's part of a field, in DCGM's unit. Where the processes do not tell, it is known only if the
// pod has the device to itself, or there is nothing to split.
func (f *Field) podsValue(s *subject, pod pods.User) (value float64, known bool) {
	if sum, measured := podsPart(s.usage, pod, splitByPod[f.spelling]); measured {
		return f.convert(sum), true
	}
	value, known = f.value(s)
	return value, known && (value == 0 || s.belongsTo(pod))
}

// podsPart sums a reading over a pod's processes.
func podsPart(usages []device.Usage, pod pods.User, reading string) (sum float64, known bool) {
	// Once one process is known to be in a pod, pods can be seen, and those in none are the host's.
	podsAreSeen := slices.ContainsFunc(usages, func(u device.Usage) bool { return u.Pod != "" })
	if !podsAreSeen || slices.ContainsFunc(usages, mayBeAnyones) {
		return 0, false
	}

	for _, usage := range usages {
		if usage.Pod != pod.Pod || usage.Namespace != pod.Namespace {
			continue
		}
		value, measured := usage.Values[reading]
		if !measured {
			return 0, false
		}
		sum += value
	}
	return sum, true
}

// mayBeAnyones reports processes that could not be looked up, or that were too many to tell apart.
func mayBeAnyones(u device.Usage) bool {
	return u.Pod == "" && (u.Workload == device.UnknownWorkload || u.Workload == gpulog.Other)
}
