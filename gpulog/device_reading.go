package gpulog

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/facts"
)

// Reading is one figure about a device, from its driver. Only a monitor makes them: see [Process.IsMonitor].
//
// Its name is its metric's without "gpu_device_", then a slash and the value of the metric's own label if it has one:
// "power_watts", "clock_hertz/sm". Its device's facts have "uuid" and "index", and for a MIG instance the UUID of its
// "parent".
//
// A round holds all that was read of one GPU and its instances at one time, and replaces the GPU's round before. So a
// reading that a round lacks is no longer known. An owner's name is key=value pairs with tabs between them.
type Reading struct {
	Time   int64   `gpulog:"time"`
	Value  float64 // in base units
	Name   uint32  `gpulog:"name"`
	Owner  uint32  // 0 for the whole device, or the id of a name that says whose processes: see [Process.Owner]
	Round  uint32  // the same for the readings of one round
	Device uint8
	_      [3]byte
}

var readingRules = rules[Reading]{valid: (*Reading).valid, fold: foldReadings, onlyInRecordings: true}

func (r *Reading) valid(p *Process) bool {
	finite := !math.IsNaN(r.Value) && !math.IsInf(r.Value, 0)
	ownerKnown := r.Owner == 0 || p.Name(r.Owner) != Other
	return finite && ownerKnown && p.Name(r.Name) != Other && p.UUID(r.Device) != ""
}

// foldReadings keeps each device's last round, in the order in which they came.
func foldReadings(t *totals, readings []Reading, _ *Process) {
	lastRound := map[uint8]uint32{}
	for _, r := range readings {
		lastRound[r.Device] = r.Round
	}
	t.Readings = slices.DeleteFunc(append(t.Readings, readings...), func(r Reading) bool {
		round, readAgain := lastRound[r.Device]
		return readAgain && r.Round != round
	})
}

// monitorFact marks a monitor's process.
const monitorFact = "monitor"

// MonitorFacts describes this process as a monitor of devices.
func MonitorFacts() Facts { return monitorFacts("devices") }

func monitorFacts(subject string) Facts {
	own := facts.Own()
	return Facts{
		monitorFact: subject,
		"program":   "gpu-exporter",
		"session":   own["session"],
		"host":      own["host"],
		"pid":       own["pid"],
	}
}

// IsMonitor reports a process that is no workload, but an exporter that watches the devices or a folder.
// It gives a batch only when it has read a device, when one reports an error, or when log files were lost.
func (p *Process) IsMonitor() bool { return p.Facts[monitorFact] != "" }

// ownerSeparator parts the key=value pairs of an owner's name.
const ownerSeparator = "\t"

// InternOwner returns the id of an owner, for a [Reading]. Its facts must hold no tab.
func (p *Process) InternOwner(owner Facts) uint32 {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(owner)) {
		pairs = append(pairs, key+"="+owner[key])
	}
	return p.Intern(strings.Join(pairs, ownerSeparator))
}

// Owner returns the facts of a [Reading]'s owner: "workload", "namespace", "pod" and "hpc_job". It returns nil for 0.
func (p *Process) Owner(id uint32) Facts {
	if id == 0 {
		return nil
	}
	owner := Facts{}
	for pair := range strings.SplitSeq(p.Name(id), ownerSeparator) {
		key, value, _ := strings.Cut(pair, "=")
		owner[key] = value
	}
	return owner
}
