package dcgm

import (
	"strconv"
	"time"
)

// The fields that count why a GPU's clocks were held down, spelled as in a counters file.
const (
	clockEventCount = "DCGM_EXP_CLOCK_EVENTS_COUNT"
	clockEventTotal = "DCGM_EXP_CLOCK_EVENTS_TOTAL"
)

// clockReasonsReading has a bit for each reason that holds the clocks down.
const clockReasonsReading = "throttle_reasons_mask"

// derivedFields lists the fields that the collector works out itself, each with the reading that it needs, if any.
var derivedFields = map[string]string{
	lastXID:         "",
	xidCount:        "",
	xidTotal:        "",
	clockEventCount: clockReasonsReading,
	clockEventTotal: clockReasonsReading,
}

// underivedFields lists dcgm-exporter's own fields that are not served, each with the reason.
var underivedFields = map[string]string{
	"DCGM_EXP_GPU_HEALTH_STATUS": "it is the verdict of DCGM's own health watches; gpu_device_health takes its place",
	"DCGM_EXP_P2P_STATUS":        "the state of each pair of GPUs is not read; gpu_device_nvlink_links counts the links",
}

// countSamples returns a sample for each thing that was counted, with its name as a label. If there is none, it
// returns a 0 without that label.
func countSamples[K comparable](counts map[K]int, label string, nameOf func(K) string) []sample {
	if len(counts) == 0 {
		return []sample{{}}
	}
	var samples []sample
	for key, count := range counts {
		samples = append(samples, sample{value: float64(count), labels: []string{label, nameOf(key)}})
	}
	return samples
}

func withWindow(samples []sample, window time.Duration) []sample {
	for i := range samples {
		samples[i].labels = append(samples[i].labels, windowLabel, strconv.FormatInt(window.Milliseconds(), 10))
	}
	return samples
}
