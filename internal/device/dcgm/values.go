package dcgm

import (
	"math"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// splitByPod names the fields that a shared GPU has for each pod, with the reading that gives a pod's part.
var splitByPod = map[string]string{
	"DEV_GPU_UTIL": device.ProcessUtilization,
	"DEV_FB_USED":  device.ProcessMemory,
}

// text returns a field as a label's value, or "".
func (f *Field) text(s subject) string {
	if value, known := f.value(s); known {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return s.gpu.Facts[f.source.Fact]
}

// value returns a reading in DCGM's unit. A MIG instance repeats what only its GPU has.
func (f *Field) value(s subject) (value float64, known bool) {
	values := s.gpu.Values
	if f.source.PerInstance {
		values = s.part.Values
	}
	if !s.gpu.Up() {
		return 0, false
	}

	value, known = values[f.source.Reading]
	if reading := splitByPod[f.spelling]; reading != "" && s.shared {
		idle := known && value == 0
		value, known = podsPart(s, reading, idle)
	}
	return f.convert(value), known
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

// podsPart returns one pod's part of a shared GPU's reading. It is known only if the pod of every process is.
func podsPart(s subject, reading string, idle bool) (sum float64, known bool) {
	if len(s.part.Usage) == 0 { // either nothing runs, or the processes cannot be seen
		return 0, idle
	}
	for _, usage := range s.part.Usage {
		if usage.Pod == "" {
			return 0, false
		}
		if usage.Pod != s.user.Pod || usage.Namespace != s.user.Namespace {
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
