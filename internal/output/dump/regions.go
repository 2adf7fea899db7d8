package dump

import (
	"encoding/hex"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// regionID returns an id without its flags.
func regionID(id uint64) int64 {
	const flags = gpulog.InTrace | gpulog.InSampledTrace
	return int64(id &^ flags)
}

func describeRegions(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i := range b.Regions {
		region := &b.Regions[i]
		if region.Flags&gpulog.RegionOpen != 0 {
			continue // it has another record when it ends
		}
		e.setRegion(b.Process, region)
		write(e)
	}
}

func (e *entry) setRegion(p *gpulog.Process, r *gpulog.Region) {
	e.reset("region", text.Printable(p.Name(r.Name)), r.Start)
	e.duration = r.End - r.Start
	e.track = track{shows: regionsOfThread, id: r.Thread}

	e.addUnlessZero("id", regionID(r.ID))
	e.addUnlessZero("parent", regionID(r.Parent))
	e.addCount(r.Count)
	if r.Flags&gpulog.HasStep != 0 {
		e.add("step", r.Step)
	}
	if r.Flags&gpulog.HasDeviceTime != 0 {
		e.add("device_ns", r.DeviceTime)
	}
	for i, domain := range gpulog.EnergyDomains {
		hasDomain := gpulog.HasEnergy << i
		if r.Flags&hasDomain != 0 {
			e.add(domain+"_joules", r.Energy[i])
		}
	}
	if r.Trace != [16]byte{} {
		e.add("trace_id", hex.EncodeToString(r.Trace[:]))
	}
	e.addWait(r.Queued, r.Submitted)
}

func describeNotes(b *gpulog.Batch, e *entry, write func(*entry)) {
	for _, note := range b.Notes {
		e.reset("attribute", text.Printable(note.Key), noTime)
		e.add("value", text.Printable(note.Value))
		e.add("region", regionID(note.Region))
		write(e)
	}
}
