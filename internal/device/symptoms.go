package device

import "slices"

// The readings that a GPU's health is judged by.
const (
	recoveryAction = "recovery_action"
	fabricState    = "fabric_state"
	fabricHealth   = "fabric_health"
	linksUp        = "nvlink_links/up"
	lanes          = "pcie_link_lanes"
	maxLanes       = "pcie_link_max_lanes"
	energy         = "energy_joules_total"
)

// symptom is a problem that shows in a GPU's readings.
type symptom struct {
	name    string
	remedy  Remedy
	meaning string
	shows   func(now Values, usual baseline) bool
}

// baseline is what a GPU's links are held against.
type baseline struct {
	ownLinks  float64 // the most NVLinks that it has had up
	peerLinks float64 // the most that any GPU of its model on this node has had
	lanes     float64 // those of its slot, or else the most that any such GPU has had
}

// maxRetiredPages is the number of retired pages at which NVIDIA takes a GPU back.
const maxRetiredPages = 60

var symptoms = []symptom{
	{
		name: "driver_asks_reset", remedy: Reset, shows: isOneOf(recoveryAction, 1, 4, 6),
		meaning: "the driver's recovery action is a reset",
	},
	{
		name: "driver_asks_reboot", remedy: Reboot, shows: isOneOf(recoveryAction, 2, 7),
		meaning: "the driver's recovery action is a reboot",
	},
	{
		name: "driver_asks_drain", remedy: RestartJob, shows: isOneOf(recoveryAction, 3, 5),
		meaning: "the driver wants traffic between GPUs stopped, or its IMEX domain recovered",
	},
	{
		name: "remap_pending", remedy: Reset, shows: isOneOf("remap_pending", 1),
		meaning: "a bad row of memory stays in use until a reset",
	},
	{
		name: "retirement_pending", remedy: Reset, shows: isOneOf("retirement_pending", 1),
		meaning: "a bad page of memory stays in use until a reset",
	},
	{
		name: "remap_failed", remedy: Replace, shows: isOneOf("remap_failed", 1),
		meaning: "a bad row of memory could not be remapped",
	},
	{
		name: "retired_pages", remedy: Replace, shows: hasTooManyRetiredPages,
		meaning: "60 or more pages of memory have been retired",
	},
	{
		name: "sram_errors", remedy: Replace, shows: isOneOf("sram_threshold_exceeded", 1),
		meaning: "its SRAM has had more uncorrected errors than the driver allows",
	},
	{
		name: "fabric_not_ready", remedy: Reset, shows: isOneOf(fabricState, 1, 2),
		meaning: "it has not joined the NVLink fabric; first see that the fabric manager runs",
	},
	{
		name: "fabric_failed", remedy: Reset, shows: isOneOf("fabric_error", 1),
		meaning: "the NVLink fabric refused it; first read the fabric manager's log",
	},
	{
		name: "fabric_unhealthy", remedy: Reset, shows: isOneOf(fabricHealth, 2),
		meaning: "its routes through the NVLink fabric do not work",
	},
	{
		name: "fabric_degraded", remedy: Inspect, shows: isOneOf(fabricHealth, 3),
		meaning: "it has only part of its bandwidth to the NVLink fabric",
	},
	{
		name: "nvlink_down", remedy: Reset, shows: hasLostALink,
		meaning: "an NVLink that was up has gone down",
	},
	{
		name: "nvlink_fewer", remedy: Inspect, shows: hasFewerLinksThanPeers,
		meaning: "it has fewer NVLinks up than another GPU of its model here",
	},
	{
		name: "pcie_narrow", remedy: Inspect, shows: runsBelowItsWidth,
		meaning: "its PCIe link runs below its width; check the slot and the riser",
	},
}

func isOneOf(reading string, values ...float64) func(Values, baseline) bool {
	return func(now Values, _ baseline) bool { return slices.Contains(values, now[reading]) }
}

func hasTooManyRetiredPages(now Values, _ baseline) bool {
	return now["retired_pages_total/corrected"]+now["retired_pages_total/uncorrected"] >= maxRetiredPages
}

// Links that are down prove nothing by themselves, since boards leave some unwired.
func hasLostALink(now Values, usual baseline) bool {
	up, known := now[linksUp]
	return known && up < usual.ownLinks && !isPartitioned(now)
}

// A card with no link up has no bridge.
func hasFewerLinksThanPeers(now Values, usual baseline) bool {
	up := now[linksUp]
	return up > 0 && up < usual.peerLinks && !hasLostALink(now, usual)
}

// isPartitioned reports a GPU under MIG, which may turn its NVLinks off. Its memory then belongs to its instances.
func isPartitioned(now Values) bool {
	_, hasMemory := now["memory_capacity_bytes"]
	return !hasMemory
}

// slowestWorkingState is the last performance state in which a GPU does not narrow its link to save power.
const slowestWorkingState = 2

func runsBelowItsWidth(now Values, usual baseline) bool {
	width, known := now[lanes]
	return known && width < min(now[maxLanes], usual.lanes) && now["performance_state"] <= slowestWorkingState
}
