//go:build cgo && linux

package nvml

import "github.com/NVIDIA/go-nvml/pkg/nvml"

// fabricInfo is a GPU's place in a fabric of NVSwitches. What an older driver does not give is zero.
type fabricInfo = nvml.GpuFabricInfo_v3

var fabric = &query[fabricInfo]{get: func(p *pass) (fabricInfo, nvml.Return) { return p.gpu.readFabric() }}

// readFabric uses the latest of the three versions of the call that the driver has.
func (r *reader) readFabric() (fabricInfo, nvml.Return) {
	if r.has("nvmlDeviceGetGpuFabricInfoV") {
		versions := r.handle.GetGpuFabricInfoV()
		if v3, ret := versions.V3(); ret != nvml.ERROR_ARGUMENT_VERSION_MISMATCH {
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

func fabricState(f fabricInfo) (int, bool) { return int(f.State), true }
func fabricError(f fabricInfo) (int, bool) { return oneIf(registrationFailed(f)), true }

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
