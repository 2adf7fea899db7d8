//go:build cgo && linux

package nvml

import (
	"fmt"
	"math"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// systemReadings say what the GPU is, where it sits and how it is set.
func systemReadings() []reading {
	return slices.Concat(identityReadings(), modeReadings(), placeReadings())
}

// known reads what the reader has found out already.
func known(get func(*reader) int) source {
	return source{read: func(p *pass) (float64, nvml.Return) { return float64(get(p.gpu)), nvml.SUCCESS }}
}

// systemCall is call for a function that takes no device.
func systemCall(get func(nvml.Interface) (int, nvml.Return)) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		value, ret := get(p.gpu.lib)
		return float64(value), ret
	}}
}

var pciInfo = newQuery(nvml.Device.GetPciInfo)

func identityReadings() []reading {
	return []reading{
		dcgmOnly("DEV_COUNT", systemCall(nvml.Interface.DeviceGetCount), once),
		dcgmOnly("CUDA_DRIVER_VERSION", systemCall(nvml.Interface.SystemGetCudaDriverVersion_v2), once),
		dcgmOnly("DEV_NVML_INDEX", known(func(r *reader) int { return r.index }), once),
		dcgmOnly("DEV_MINOR_NUMBER", call(nvml.Device.GetMinorNumber), once),
		dcgmOnly("DEV_PCI_COMBINED_ID", partOf(pciInfo, func(i nvml.PciInfo) uint32 { return i.PciDeviceId }), once),
		dcgmOnly("DEV_PCI_SUBSYS_ID", partOf(pciInfo, func(i nvml.PciInfo) uint32 { return i.PciSubSystemId }), once),
		dcgmOnly("DEV_CUDA_COMPUTE_CAPABILITY", call(computeCapability), once),
		dcgmOnly("DEV_GPM_SUPPORT", known(func(r *reader) int { return oneIf(r.hasGPM) }), once),
		// Each of these two takes 70 ms on an H100.
		dcgmOnly("DEV_INFOROM_CONFIG_CHECK", call(nvml.Device.GetInforomConfigurationChecksum), slow),
		dcgmOnly("DEV_INFOROM_CONFIG_VALID", call(inforomIsValid), slow),
	}
}

// computeCapability is packed as DCGM does it.
func computeCapability(d nvml.Device) (int, nvml.Return) {
	major, minor, ret := d.GetCudaComputeCapability()
	return major<<16 | minor, ret
}

func inforomIsValid(d nvml.Device) (int, nvml.Return) {
	ret := d.ValidateInforom()
	if ret == nvml.ERROR_CORRUPTED_INFOROM {
		return 0, nvml.SUCCESS
	}
	return 1, ret
}

func modeReadings() []reading {
	return []reading{
		dcgmOnly("DEV_COMPUTE_MODE", call(computeMode), slow),
		dcgmOnly("DEV_PERSISTENCE_MODE", call(nvml.Device.GetPersistenceMode), slow),
		dcgmOnly("DEV_VIRTUAL_MODE", call(nvml.Device.GetVirtualizationMode), once),
		dcgmOnly("DEV_CC_MODE", systemCall(confidential).ifDriverHas("nvmlSystemGetConfComputeState"), once),
		dcgmOnly("DEV_MIG_MODE", known(func(r *reader) int { return oneIf(r.mig) }), once),
		dcgmOnly("DEV_MIG_MAX_SLICES", source{read: mostSlices}, once),
		{name: "licensed", unit: yesOrNo, pace: slow, from: call(licensed), dcgm: dcgm{"DEV_VGPU_LICENSE_STATUS": 1}},
	}
}

// computeMode is in DCGM's numbers, which leave out the mode for one thread that NVML no longer has.
func computeMode(d nvml.Device) (nvml.ComputeMode, nvml.Return) {
	mode, ret := d.GetComputeMode()
	if mode > nvml.COMPUTEMODE_EXCLUSIVE_THREAD {
		mode--
	}
	return mode, ret
}

func confidential(lib nvml.Interface) (int, nvml.Return) {
	state, ret := lib.SystemGetConfComputeState()
	return int(state.CcFeature), ret
}

// mostSlices is 0 while MIG is off.
func mostSlices(p *pass) (float64, nvml.Return) {
	count, told := p.kept[device.MIGSlices]
	if p.gpu.mig && !told {
		return 0, nvml.ERROR_NOT_SUPPORTED
	}
	return count, nvml.SUCCESS
}

// licensed is 1 for a virtual GPU that holds a licence.
func licensed(d nvml.Device) (int, nvml.Return) {
	list, ret := d.GetGridLicensableFeatures()
	count := min(int(list.LicensableFeaturesCount), len(list.GridLicensableFeatures))
	for _, feature := range list.GridLicensableFeatures[:count] {
		if feature.FeatureEnabled != 0 && feature.FeatureState != 0 {
			return 1, ret
		}
	}
	return 0, ret
}

const (
	platformFunction = "nvmlDeviceGetPlatformInfo"
	noPlace          = math.MaxUint8
)

var platform = newQuery(nvml.Device.GetPlatformInfo)

// placeReadings are the GPU's place in its rack, and the CPUs and memory that are near it.
func placeReadings() []reading {
	place := func(name string, part func(nvml.PlatformInfo) uint8) reading {
		from := partOf(platform, func(i nvml.PlatformInfo) int { return int(part(i)) })
		return dcgmOnly("DEV_PLATFORM_"+name, from.unless(noPlace).ifDriverHas(platformFunction), once)
	}
	inChassis := func(name string, part func(nvml.PlatformInfo) uint8) reading {
		return place(name, func(i nvml.PlatformInfo) uint8 {
			if chassisSerial(i) == "" { // NVML leaves the rest 0
				return noPlace
			}
			return part(i)
		})
	}
	rows := []reading{
		place("MODULE_ID", func(i nvml.PlatformInfo) uint8 { return i.ModuleId }),
		inChassis("CHASSIS_SLOT_NUMBER", func(i nvml.PlatformInfo) uint8 { return i.SlotNumber }),
		inChassis("TRAY_INDEX", func(i nvml.PlatformInfo) uint8 { return i.TrayIndex }),
		inChassis("HOST_ID", func(i nvml.PlatformInfo) uint8 { return i.HostId }),
		inChassis("PEER_TYPE", func(i nvml.PlatformInfo) uint8 { return i.PeerType }),
	}
	for _, word := range affinityWords() {
		rows = append(rows, dcgmOnly(word.dcgm, call(word.get), once))
	}
	return rows
}

// affinityWord is 64 bits of the set of CPUs, or of NUMA nodes, that are near a GPU. It is signed, as in DCGM.
type affinityWord struct {
	dcgm string
	get  func(nvml.Device) (int, nvml.Return)
}

func affinityWords() []affinityWord {
	const count, bits = 4, 64
	var words []affinityWord
	add := func(name string, getSet func(nvml.Device) ([]uint, nvml.Return)) {
		for i := range count {
			words = append(words, affinityWord{fmt.Sprint(name, i), func(d nvml.Device) (int, nvml.Return) {
				set, ret := getSet(d)
				if ret != nvml.SUCCESS {
					return 0, ret
				}
				return int(set[i]), ret
			}})
		}
	}
	add("DEV_CPU_AFFINITY_", func(d nvml.Device) ([]uint, nvml.Return) { return d.GetCpuAffinity(count * bits) })
	add("DEV_MEM_AFFINITY_", func(d nvml.Device) ([]uint, nvml.Return) {
		return d.GetMemoryAffinity(count*bits, nvml.AFFINITY_SCOPE_NODE)
	})
	return words
}
