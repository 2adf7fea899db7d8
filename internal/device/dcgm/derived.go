package dcgm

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
