package report

import "github.com/gpuexporter/gpu-exporter/internal/output/phrase"

func (r *Report) regions() *Table {
	counts := r.sum.By("gpu_region_calls_total", "region")
	host := r.sum.By("gpu_region_host_seconds_total", "region")
	device := r.sum.By("gpu_region_device_seconds_total", "region")
	estimated := r.sum.By("gpu_region_estimated_seconds_total", "region")
	energy := r.sum.By("gpu_region_energy_joules_total", "region")

	longerTime := map[string]float64{}
	for region := range counts {
		longerTime[region] = max(host[region], device[region])
	}

	table := newTable("Regions", r.calls.heading(), "HOST", "DEVICE", "ENERGY", "REGION")
	for _, region := range largestFirst(longerTime) {
		table.add(
			figure(counts[region], r.calls.format),
			unlessZero(host[region], phrase.Duration),
			unlessZero(device[region], phrase.Duration).marked(estimated[region] > 0),
			unlessZero(energy[region], joules),
			name(region),
		)
	}
	return table
}
