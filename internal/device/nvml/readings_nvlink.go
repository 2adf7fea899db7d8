//go:build cgo && linux

package nvml

import (
	"fmt"
	"math"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// namedLinks is how many links DCGM has fields for, from L0 on.
const namedLinks = 18

func nvlinkReadings() []reading {
	states := []reading{
		{name: "nvlink_links/up", unit: events, from: partOf(linkStates, func(t linkTally) int { return t.up })},
		{name: "nvlink_links/down", unit: events, from: partOf(linkStates, func(t linkTally) int { return t.down })},
	}
	return slices.Concat(states, totalTrafficReadings(), linkTrafficReadings(), linkErrorReadings(), nvlink5Readings())
}

func transmitted(link uint32) source { return scopedField(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX, link) }
func received(link uint32) source    { return scopedField(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_RX, link) }

// linkSpeed is the row of a rate of those counters. DCGM's older fields are in thousands of KiB a second.
func linkSpeed(name string, from source, older, inBytes string) reading {
	return reading{
		name: name, unit: kibibytesPerSecond, from: from,
		dcgm: dcgm{"DEV_NVLINK_" + older: 1.0 / kibibyte / 1000, "DEV_NVLINK_" + inBytes + "_BYTES_PER_SECOND": 1},
	}
}

func totalTrafficReadings() []reading {
	out := transmitted(allLinks)
	in := received(allLinks)
	return []reading{
		{name: "nvlink_bytes_total/transmit", unit: kibibytes, from: out},
		{name: "nvlink_bytes_total/receive", unit: kibibytes, from: in},
		linkSpeed("nvlink_both_ways_bytes_per_second", rate(sum(out, in)), "BANDWIDTH_TOTAL", "THROUGHPUT"),
		linkSpeed("nvlink_data_bytes_per_second/transmit", rate(out), "TX_BANDWIDTH_TOTAL", "TX"),
		linkSpeed("nvlink_data_bytes_per_second/receive", rate(in), "RX_BANDWIDTH_TOTAL", "RX"),
		traffic("nvlink_bytes_per_second/transmit", gpm(nvml.GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC), "PROF_NVLINK_TX_BYTES"),
		traffic("nvlink_bytes_per_second/receive", gpm(nvml.GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC), "PROF_NVLINK_RX_BYTES"),
	}
}

func linkTrafficReadings() []reading {
	var rows []reading
	for link := range namedLinks {
		name := fmt.Sprintf("nvlink%d_", link)
		l := fmt.Sprint("L", link)
		out := transmitted(uint32(link)).onLink(link)
		in := received(uint32(link)).onLink(link)
		const metricsOfALink = 2
		offset := nvml.GpmMetricId(link * metricsOfALink)
		rows = append(rows,
			linkSpeed(name+"both_ways_bytes_per_second", rate(sum(out, in)), "BANDWIDTH_"+l, "THROUGHPUT_"+l),
			linkSpeed(name+"data_bytes_per_second/transmit", rate(out), "TX_BANDWIDTH_"+l, "TX_"+l),
			linkSpeed(name+"data_bytes_per_second/receive", rate(in), "RX_BANDWIDTH_"+l, "RX_"+l),
			traffic(name+"bytes_per_second/transmit", gpm(nvml.GPM_METRIC_NVLINK_L0_TX_PER_SEC+offset).onLink(link),
				"PROF_NVLINK_"+l+"_TX_BYTES"),
			traffic(name+"bytes_per_second/receive", gpm(nvml.GPM_METRIC_NVLINK_L0_RX_PER_SEC+offset).onLink(link),
				"PROF_NVLINK_"+l+"_RX_BYTES"))
	}
	return rows
}

// linkErrorReadings are the counters that links have before Blackwell. The metric adds up every link's.
// DCGM's totals are NVML's fields with no link named, which by NVML's manual are of the first link.
func linkErrorReadings() []reading {
	rows := []reading{
		dcgmOnly("DEV_NVLINK_ERROR_DL_CRC", field(nvml.FI_DEV_NVLINK_ERROR_DL_CRC), slow),
		dcgmOnly("DEV_NVLINK_ERROR_DL_RECOVERY", field(nvml.FI_DEV_NVLINK_ERROR_DL_RECOVERY), slow),
		dcgmOnly("DEV_NVLINK_ERROR_DL_REPLAY", field(nvml.FI_DEV_NVLINK_ERROR_DL_REPLAY), slow),
		dcgmOnly("DEV_NVLINK_ECC_DATA_ERROR_COUNT_TOTAL", field(nvml.FI_DEV_NVLINK_ECC_DATA_ERROR_COUNT_TOTAL), slow),
	}
	for _, counter := range []struct {
		label, field string
		kind         nvml.NvLinkErrorCounter
		totalID      uint32
	}{
		{"crc_flit", "CRC_FLIT", nvml.NVLINK_ERROR_DL_CRC_FLIT, nvml.FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL},
		{"crc_data", "CRC_DATA", nvml.NVLINK_ERROR_DL_CRC_DATA, nvml.FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL},
		{"replay", "REPLAY", nvml.NVLINK_ERROR_DL_REPLAY, nvml.FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL},
		{"recovery", "RECOVERY", nvml.NVLINK_ERROR_DL_RECOVERY, nvml.FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL},
	} {
		prefix := "DEV_NVLINK_" + counter.field + "_ERROR_COUNT_"
		total := errorsOnAllLinks(counter.kind)
		rows = append(rows,
			reading{name: "nvlink_errors_total/" + counter.label, unit: events, pace: slow, from: total},
			dcgmOnly(prefix+"TOTAL", field(counter.totalID), slow))
		for link := range namedLinks {
			rows = append(rows, dcgmOnly(fmt.Sprint(prefix, "L", link), linkErrors(link, counter.kind), slow))
		}
	}
	return rows
}

// nvlink5Readings are the counters that links have from Blackwell on. NVML adds up the links itself.
func nvlink5Readings() []reading {
	const prefix = "DEV_NVLINK_COUNT_"
	count := func(name string, id uint32, pace pace) reading {
		return dcgmOnly(prefix+name, scopedField(id, allLinks), pace)
	}
	errors := func(label, name string, id uint32) reading {
		return reading{
			name: "nvlink_errors_total/" + label, unit: events, pace: slow, from: scopedField(id, allLinks),
			dcgm: dcgm{prefix + name: 1},
		}
	}
	errorRate := func(name string, id uint32) reading {
		return dcgmOnly(prefix+name, scopedField(id, allLinks).then(decodeErrorRate), slow)
	}

	rows := []reading{
		count("TX_PACKETS", nvml.FI_DEV_NVLINK_COUNT_XMIT_PACKETS, everyPass),
		count("TX_BYTES", nvml.FI_DEV_NVLINK_COUNT_XMIT_BYTES, everyPass),
		count("RX_PACKETS", nvml.FI_DEV_NVLINK_COUNT_RCV_PACKETS, everyPass),
		count("RX_BYTES", nvml.FI_DEV_NVLINK_COUNT_RCV_BYTES, everyPass),

		errors("malformed_packet", "RX_MALFORMED_PACKET_ERRORS", nvml.FI_DEV_NVLINK_COUNT_MALFORMED_PACKET_ERRORS),
		errors("buffer_overrun", "RX_BUFFER_OVERRUN_ERRORS", nvml.FI_DEV_NVLINK_COUNT_BUFFER_OVERRUN_ERRORS),
		errors("receive", "RX_ERRORS", nvml.FI_DEV_NVLINK_COUNT_RCV_ERRORS),
		errors("receive_remote", "RX_REMOTE_ERRORS", nvml.FI_DEV_NVLINK_COUNT_RCV_REMOTE_ERRORS),
		errors("receive_header", "RX_GENERAL_ERRORS", nvml.FI_DEV_NVLINK_COUNT_RCV_GENERAL_ERRORS),
		errors("integrity", "LOCAL_LINK_INTEGRITY_ERRORS", nvml.FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS),
		errors("transmit_discard", "TX_DISCARDS", nvml.FI_DEV_NVLINK_COUNT_XMIT_DISCARDS),
		errors("recovery_succeeded", "LINK_RECOVERY_SUCCESSFUL_EVENTS",
			nvml.FI_DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS),
		errors("recovery_failed", "LINK_RECOVERY_FAILED_EVENTS", nvml.FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS),
		errors("symbol", "RX_SYMBOL_ERRORS", nvml.FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS),
		errors("effective", "EFFECTIVE_ERRORS", nvml.FI_DEV_NVLINK_COUNT_EFFECTIVE_ERRORS),
		count("LINK_RECOVERY_EVENTS", nvml.FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS, slow),

		count("SYMBOL_BER", nvml.FI_DEV_NVLINK_COUNT_SYMBOL_BER, slow),
		count("EFFECTIVE_BER", nvml.FI_DEV_NVLINK_COUNT_EFFECTIVE_BER, slow),
		errorRate("SYMBOL_BER_FLOAT", nvml.FI_DEV_NVLINK_COUNT_SYMBOL_BER),
		errorRate("EFFECTIVE_BER_FLOAT", nvml.FI_DEV_NVLINK_COUNT_EFFECTIVE_BER),
	}
	const first, last = nvml.FI_DEV_NVLINK_COUNT_FEC_HISTORY_0, nvml.FI_DEV_NVLINK_COUNT_FEC_HISTORY_15
	for bin := range uint32(last - first + 1) {
		rows = append(rows, count(fmt.Sprint("FEC_HISTORY_", bin), first+bin, slow))
	}
	return rows
}

// decodeErrorRate unpacks a bit error rate: 4 bits of mantissa, over 8 of a negative power of ten.
func decodeErrorRate(packed float64) float64 {
	mantissa := math.Mod(math.Floor(packed/(1<<8)), 1<<4)
	exponent := math.Mod(packed, 1<<8)
	return mantissa * math.Pow(10, -exponent)
}
