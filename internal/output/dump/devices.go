package dump

import (
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// ownerFacts say whose processes a reading is about.
var ownerFacts = []string{"workload", "namespace", "pod", "hpc_job"}

// describeReadings gives each reading of each device, and of each owner on it, a counter track.
func describeReadings(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, r := range b.Readings {
		e.reset("reading", text.Printable(b.Process.Name(r.Name)), r.Time)
		e.add("value", r.Value)
		e.plotted = e.fields

		device := b.Process.Devices[r.Device]
		e.addDevice(device)
		e.track = track{shows: fixedName, label: deviceName(device) + " " + e.name}

		owner := b.Process.Owner(r.Owner)
		for _, key := range ownerFacts {
			if value := text.Printable(owner[key]); value != "" {
				e.add("owner_"+key, value)
				e.track.label += " " + key + "=" + value
			}
		}
		write(e)
	}
}

func describeXIDs(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, xid := range b.XIDs {
		device := b.Process.Devices[xid.Device]
		e.reset("xid", fmt.Sprint("XID ", xid.Code), xid.Time)
		e.track = track{shows: fixedName, label: deviceName(device) + " XIDs"}

		e.add("code", int64(xid.Code))
		e.addDevice(device)
		e.addCount(xid.Count)
		e.add("meaning", text.Printable(b.Process.Name(xid.Meaning)))
		e.addBlame(xid.Blame(b.Process))
		write(e)
	}
}

func (e *entry) addBlame(blame gpulog.Blame) {
	e.addUnlessEmpty("source", blame.Source.String())
	if pid := blame.Process.Int("pid"); pid != 0 {
		e.add("process_pid", int64(pid))
	}
	for _, key := range slices.Concat([]string{"name", "rank"}, ownerFacts) {
		e.addUnlessEmpty("process_"+key, text.Printable(blame.Process[key]))
	}
	e.addUnlessEmpty("evidence", blame.Evidence.String())
	e.addUnlessEmpty("users", text.Printable(blame.Users))
}

// addDevice identifies a monitor's device as the metrics' labels do. The number in its records is
// only a key of the dictionary.
func (e *entry) addDevice(device gpulog.Facts) {
	e.add("gpu", int64(device.Int("index")))
	e.add("uuid", text.Printable(device["uuid"]))
}

// deviceName names a monitor's device on a timeline. A MIG instance has its GPU's index, so it
// needs its UUID too.
func deviceName(device gpulog.Facts) string {
	name := fmt.Sprint("GPU ", device.Int("index"))
	if isInstance := device["parent"] != ""; isInstance {
		name += " " + text.Printable(device["uuid"])
	}
	return name
}
