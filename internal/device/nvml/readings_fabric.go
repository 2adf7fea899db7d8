//go:build cgo && linux

package nvml

import "github.com/NVIDIA/go-nvml/pkg/nvml"

func fabricReadings() []reading {
	return []reading{
		{name: "fabric_state", unit: events, from: inFabric(fabricState)},
		{name: "fabric_error", unit: yesOrNo, from: inFabric(fabricError)},
		{name: "fabric_health", unit: events, from: inFabric(fabricHealth)},

		dcgmOnly("DEV_FABRIC_MANAGER_STATUS", partOf(fabric, managerStatus), everyPass),
		dcgmOnly("DEV_FABRIC_MANAGER_ERROR_CODE", inFabric(managerError), everyPass),
		dcgmOnly("DEV_FABRIC_CLIQUE_ID", inFabric(fabricClique), everyPass),
		dcgmOnly("DEV_FABRIC_HEALTH_MASK", inFabric(fabricMask), everyPass),
		dcgmOnly("DEV_FABRIC_HEALTH_SUMMARY", inFabric(fabricSummary), everyPass),
	}
}

// fabricInfo is a GPU's place in a fabric of NVSwitches. What an older driver does not give is zero.
type fabricInfo = nvml.GpuFabricInfo_v3

var fabric = &query[fabricInfo]{get: func(p *pass) (fabricInfo, nvml.Return) { return p.gpu.readFabric() }}

// readFabric uses the latest of the three versions of the call that the driver has.
func (r *reader) readFabric() (fabricInfo, nvml.Return) {
	if r.has("nvmlDeviceGetGpuFabricInfoV") {
		versions := r.handle.GetGpuFabricInfoV()
		v3, ret := versions.V3()
		if ret != nvml.ERROR_ARGUMENT_VERSION_MISMATCH {
			return v3, ret
		}
		v2, ret := versions.V2()
		return fabricInfo{
			ClusterUuid: v2.ClusterUuid, Status: v2.Status, CliqueId: v2.CliqueId, State: v2.State, HealthMask: v2.HealthMask,
		}, ret
	}
	if r.has("nvmlDeviceGetGpuFabricInfo") {
		v1, ret := r.handle.GetGpuFabricInfo() //nolint:staticcheck // The drivers that get here have nothing newer.
		return fabricInfo{ClusterUuid: v1.ClusterUuid, Status: v1.Status, CliqueId: v1.CliqueId, State: v1.State}, ret
	}
	return fabricInfo{}, nvml.ERROR_FUNCTION_NOT_FOUND
}

// inFabric reads a number that only a GPU with a fabric has. Part says whether it has one yet.
func inFabric(part func(fabricInfo) (value int, known bool)) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		info, ret := fabric.answer(p)
		value, known := part(info)
		switch {
		case ret != nvml.SUCCESS:
			return 0, ret
		case info.State == nvml.GPU_FABRIC_STATE_NOT_SUPPORTED:
			return 0, nvml.ERROR_NOT_SUPPORTED
		case !known:
			return 0, notYet
		}
		return float64(value), nvml.SUCCESS
	}}
}

func fabricState(f fabricInfo) (int, bool)   { return int(f.State), true }
func fabricError(f fabricInfo) (int, bool)   { return oneIf(registrationFailed(f)), true }
func fabricClique(f fabricInfo) (int, bool)  { return int(f.CliqueId), true }
func fabricMask(f fabricInfo) (int, bool)    { return int(f.HealthMask), f.HealthMask != 0 }
func fabricSummary(f fabricInfo) (int, bool) { return int(f.HealthSummary), f.HealthSummary != 0 }

func registrationFailed(f fabricInfo) bool {
	return f.State == nvml.GPU_FABRIC_STATE_COMPLETED && nvml.Return(f.Status) != nvml.SUCCESS
}

// fabricHealth is the driver's summary, or else one made from its mask.
func fabricHealth(f fabricInfo) (int, bool) {
	if f.HealthSummary != nvml.GPU_FABRIC_HEALTH_SUMMARY_NOT_SUPPORTED {
		return int(f.HealthSummary), true
	}

	// The mask's flags have two bits each, and all use the same number for true.
	holds := func(shift int) bool {
		flag := f.HealthMask >> shift & nvml.GPU_FABRIC_HEALTH_MASK_WIDTH_DEGRADED_BW
		return flag == nvml.GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE
	}
	configuration := f.HealthMask >> nvml.GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION &
		nvml.GPU_FABRIC_HEALTH_MASK_WIDTH_INCORRECT_CONFIGURATION
	misconfigured := configuration > nvml.GPU_FABRIC_HEALTH_MASK_INCORRECT_CONFIGURATION_NONE
	recovering := holds(nvml.GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY) ||
		holds(nvml.GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY)

	switch {
	case misconfigured || holds(nvml.GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY):
		return nvml.GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY, true
	case recovering || holds(nvml.GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW):
		return nvml.GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY, true
	}
	return nvml.GPU_FABRIC_HEALTH_SUMMARY_HEALTHY, f.HealthMask != 0
}

// managerStatus is in DCGM's numbers, which are NVML's states and one more.
func managerStatus(f fabricInfo) int {
	const failure = 4
	if registrationFailed(f) {
		return failure
	}
	return int(f.State)
}

// dcgmResults holds DCGM's numbers for the results of NVML that it tells apart.
var dcgmResults = map[nvml.Return]int{
	nvml.SUCCESS:                      0,
	nvml.ERROR_INVALID_ARGUMENT:       -1,
	nvml.ERROR_NOT_SUPPORTED:          -6,
	nvml.ERROR_FUNCTION_NOT_FOUND:     -6,
	nvml.ERROR_TIMEOUT:                -11,
	nvml.ERROR_NOT_FOUND:              -14,
	nvml.ERROR_NO_PERMISSION:          -17,
	nvml.ERROR_GPU_IS_LOST:            -18,
	nvml.ERROR_RESET_REQUIRED:         -19,
	nvml.ERROR_INSUFFICIENT_RESOURCES: -49,
	nvml.ERROR_UNINITIALIZED:          -56,
}

// managerError is the result of a completed registration, in those numbers.
func managerError(f fabricInfo) (int, bool) {
	const anyOther = -8
	result, listed := dcgmResults[nvml.Return(f.Status)]
	if !listed {
		result = anyOther
	}
	return result, f.State == nvml.GPU_FABRIC_STATE_COMPLETED
}
