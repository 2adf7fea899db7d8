//go:build cgo && linux

package nvml

import (
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// hostLinkReadings are of the GPU's links to its host.
func hostLinkReadings() []reading { return slices.Concat(pcieReadings(), c2cReadings()) }

// traffic is the row of one of GPM's data rates.
func traffic(name string, from source, field string) reading {
	return reading{name: name, unit: mebibytesPerSecond, from: from, dcgm: dcgm{field: 1}}
}

func pcieReadings() []reading {
	link := func(name string, get func(nvml.Device) (int, nvml.Return), pace pace, field string) reading {
		return reading{name: name, unit: upTo(64), from: call(get), pace: pace, dcgm: dcgm{field: 1}}
	}
	return []reading{
		link("pcie_link_generation", nvml.Device.GetCurrPcieLinkGeneration, everyPass, "DEV_PCIE_LINK_GEN"),
		link("pcie_link_lanes", nvml.Device.GetCurrPcieLinkWidth, everyPass, "DEV_PCIE_LINK_WIDTH"),
		link("pcie_link_max_generation", nvml.Device.GetMaxPcieLinkGeneration, once, "DEV_PCIE_MAX_LINK_GEN"),
		link("pcie_link_max_lanes", nvml.Device.GetMaxPcieLinkWidth, once, "DEV_PCIE_MAX_LINK_WIDTH"),

		traffic("pcie_bytes_per_second/transmit", gpm(nvml.GPM_METRIC_PCIE_TX_PER_SEC), "PROF_PCIE_TX_BYTES"),
		traffic("pcie_bytes_per_second/receive", gpm(nvml.GPM_METRIC_PCIE_RX_PER_SEC), "PROF_PCIE_RX_BYTES"),
		dcgmOnly("PROF_PCIE_TX_BYTES_TOTAL", gpm(nvml.GPM_METRIC_PCIE_TX), everyPass),
		dcgmOnly("PROF_PCIE_RX_BYTES_TOTAL", gpm(nvml.GPM_METRIC_PCIE_RX), everyPass),
		{name: "pcie_sampled_bytes_per_second/transmit", unit: kibibytesPerSecond, from: pcieSample(nvml.PCIE_UTIL_TX_BYTES)},
		{name: "pcie_sampled_bytes_per_second/receive", unit: kibibytesPerSecond, from: pcieSample(nvml.PCIE_UTIL_RX_BYTES)},

		{
			name: "pcie_errors_total/replay", unit: events, pace: slow, from: call(nvml.Device.GetPcieReplayCounter),
			dcgm: dcgm{"DEV_PCIE_REPLAY_COUNTER": 1},
		},
		counted("pcie_errors_total/correctable", nvml.FI_DEV_PCIE_COUNT_CORRECTABLE_ERRORS, slow,
			"DEV_PCIE_COUNT_CORRECTABLE_ERRORS"),
		{name: "pcie_errors_total/nonfatal", unit: events, pace: slow, from: field(nvml.FI_DEV_PCIE_COUNT_NON_FATAL_ERROR)},
		{name: "pcie_errors_total/fatal", unit: events, pace: slow, from: field(nvml.FI_DEV_PCIE_COUNT_FATAL_ERROR)},
	}
}

// pcieSample blocks for 20 ms, so it is left to GPUs that lack GPM.
func pcieSample(direction nvml.PcieUtilCounter) source {
	sample := callWith(nvml.Device.GetPcieThroughput, direction)
	return source{read: func(p *pass) (float64, nvml.Return) {
		if p.gpm != nil {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		return sample.read(p)
	}}
}

// c2cReadings are of the link to a Grace CPU. Like DCGM's, those that NVML has for each link are of the first.
func c2cReadings() []reading {
	return []reading{
		dcgmOnly("DEV_C2C_LINK_COUNT", field(nvml.FI_DEV_C2C_LINK_COUNT), once),
		dcgmOnly("DEV_C2C_LINK_STATUS", field(nvml.FI_DEV_C2C_LINK_GET_STATUS), everyPass),
		dcgmOnly("DEV_C2C_LINK_POWER_STATE", field(nvml.FI_DEV_C2C_LINK_POWER_STATE), everyPass),
		dcgmOnly("DEV_C2C_MAX_BANDWIDTH", field(nvml.FI_DEV_C2C_LINK_GET_MAX_BW), slow).
			alsoAs(dcgm{"DEV_C2C_MAX_BANDWIDTH_BYTES_PER_SECOND": 1e6}),
		dcgmOnly("DEV_C2C_LINK_ERROR_INTR", field(nvml.FI_DEV_C2C_LINK_ERROR_INTR), slow),
		dcgmOnly("DEV_C2C_LINK_ERROR_REPLAY", field(nvml.FI_DEV_C2C_LINK_ERROR_REPLAY), slow),
		dcgmOnly("DEV_C2C_LINK_ERROR_REPLAY_B2B", field(nvml.FI_DEV_C2C_LINK_ERROR_REPLAY_B2B), slow),

		traffic("c2c_bytes_per_second/transmit", gpm(nvml.GPM_METRIC_C2C_TOTAL_TX_PER_SEC), "PROF_C2C_TX_ALL_BYTES"),
		traffic("c2c_bytes_per_second/receive", gpm(nvml.GPM_METRIC_C2C_TOTAL_RX_PER_SEC), "PROF_C2C_RX_ALL_BYTES"),
		traffic("c2c_data_bytes_per_second/transmit", gpm(nvml.GPM_METRIC_C2C_DATA_TX_PER_SEC), "PROF_C2C_TX_DATA_BYTES"),
		traffic("c2c_data_bytes_per_second/receive", gpm(nvml.GPM_METRIC_C2C_DATA_RX_PER_SEC), "PROF_C2C_RX_DATA_BYTES"),
	}
}
