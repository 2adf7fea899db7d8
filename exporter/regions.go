package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

func (p *process) addRegions(regions []gpulog.Region) {
	var read uint64
	var ref *rowRef // of the name below, since one name tends to come many times in a row
	var name uint32
	for i := range regions {
		region := &regions[i]
		if region.Flags&gpulog.RegionOpen != 0 { // its reading follows when it ends
			continue
		}
		if ref == nil || region.Name != name {
			name = region.Name
			ref = p.regionRef(name)
		}

		read += uint64(region.Count)
		addRegionTimes(ref.in(p.tables[catalog.Regions], longerTime(region)), region)
		p.addRegionEnergy(region)
	}
	p.countRecords("region", read)
}

func (p *process) addRegionWork(times []gpulog.RegionTime) {
	for _, spent := range times {
		nanoseconds := float64(spent.Nanoseconds)
		r := p.regionRef(spent.Name).in(p.tables[catalog.Regions], nanoseconds)
		r.add(catalog.RegionDeviceSeconds, nanoseconds)
		if spent.Estimated != 0 {
			r.add(catalog.RegionEstimatedSeconds, nanoseconds)
		}
	}
}

// longerTime returns the region's time on the host or on the device, in nanoseconds.
func longerTime(region *gpulog.Region) float64 {
	return float64(max(0, region.End-region.Start, region.DeviceTime))
}

func (p *process) regionRef(name uint32) *rowRef {
	return p.cachedRef(refKey{table: catalog.Regions, id: uint64(name)}, func() []string {
		return []string{text.Label(p.source.Name(name))}
	})
}

func addRegionTimes(r *row, region *gpulog.Region) {
	r.add(catalog.Count, float64(region.Count))
	fitsOneBucket := region.Flags&(gpulog.RegionFolded|gpulog.RegionAlike) != gpulog.RegionFolded
	host, device := region.MeanSeconds()
	readings := uint64(max(1, region.Count))

	if region.Flags&gpulog.HasHostTime != 0 {
		r.add(catalog.Seconds, float64(region.End-region.Start))
		if fitsOneBucket {
			r.histogram(catalog.RegionHostDurations).ObserveN(host, readings)
		}
	}
	if region.Flags&gpulog.HasDeviceTime != 0 {
		r.add(catalog.RegionDeviceSeconds, float64(region.DeviceTime))
		if fitsOneBucket {
			r.histogram(catalog.RegionDeviceDurations).ObserveN(device, readings)
		}
	}
	if region.Queued != 0 {
		r.add(catalog.RegionWait, float64(max(0, region.Start-region.Queued)))
	}
}

func (p *process) addRegionEnergy(region *gpulog.Region) {
	for i, domain := range gpulog.EnergyDomains {
		if region.Flags&(gpulog.HasEnergy<<i) == 0 {
			continue
		}
		key := refKey{table: catalog.Energy, id: uint64(region.Name), variant: uint8(i)}
		r := p.cachedRow(key, region.Energy[i], func() []string {
			return []string{domain, text.Label(p.source.Name(region.Name))}
		})
		r.add(catalog.Value, region.Energy[i])
	}
}
