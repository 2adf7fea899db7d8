package terminal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Summary returns tables of devices, kernels, regions, copies and log sites, and then the losses.
// With a period it gives rates over that period, and otherwise totals.
func Summary(t totals.Totals, period time.Duration, s Screen) string {
	calls := callsColumn{period: period}

	// On a screen of limited height, the kernels get the rows that the other tables leave.
	above := deviceTable(t).render(s.Width, s.Rows/3)
	below := slices.Concat(
		regionTable(t, calls).render(s.Width, minorTableRows(s)),
		copyTable(t).render(s.Width, minorTableRows(s)),
		logSiteTable(t.Cumulative()).render(s.Width, minorTableRows(s)), // one error matters long after it
		losses(t.Cumulative(), s.Width),
	)
	kernels := kernelSection(t.Work(), calls, s.Width, kernelRows(s, len(above)+len(below)))
	return join(above, kernels, below)
}

func minorTableRows(s Screen) int {
	if s.Rows <= 0 {
		return 0
	}
	return max(2, s.Rows/8)
}

func kernelRows(s Screen, linesTaken int) int {
	const (
		fewest     = 3
		otherLines = 3 // the heading, the note on estimates and an empty line
	)
	if s.Rows <= 0 {
		return 0
	}
	return max(fewest, s.Rows-linesTaken-otherLines)
}

// callsColumn shows calls as a total, or as a rate if it has a period.
type callsColumn struct {
	period time.Duration
}

func (c callsColumn) heading() string {
	if c.period > 0 {
		return "CALLS/s"
	}
	return "CALLS"
}

func (c callsColumn) format(calls float64) string {
	if c.period > 0 {
		return digits(calls / c.period.Seconds())
	}
	return whole(calls)
}

func deviceTable(t totals.Totals) *table {
	up := t.By("gpu_device_up", "gpu")
	busy := t.By("gpu_device_utilization_ratio", "gpu")
	memory := t.By("gpu_device_memory_used_bytes", "gpu")
	power := t.By("gpu_device_power_watts", "gpu")
	temperature := t.By("gpu_device_temperature_celsius", "sensor", "gpu")
	models := deviceModels(t)

	table := newTable("GPU", "BUSY", "MEMORY", "POWER", "TEMP", "DEVICE")
	table.optional = []string{"TEMP"}
	for _, gpu := range slices.SortedFunc(maps.Keys(up), compareNumerals) {
		name := models[gpu]
		if up[gpu] == 0 {
			name = "DOWN " + name
		}
		table.add(
			gpu,
			reading(busy, gpu, wholePercent),
			reading(memory, gpu, size),
			reading(power, gpu, watts),
			reading(temperature, "gpu "+gpu, celsius),
			name,
		)
	}
	return table
}

// deviceModels returns the model of each GPU, by its index.
func deviceModels(t totals.Totals) map[string]string {
	models := map[string]string{}
	for key := range t.By("gpu_device_info", "gpu", "model") {
		gpu, model, _ := strings.Cut(key, " ")
		models[gpu] = model
	}
	return models
}

// compareNumerals puts "9" before "10".
func compareNumerals(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// reading leaves the cell empty for a device that has no such reading.
func reading(values map[string]float64, key string, format formatter) string {
	value, ok := values[key]
	if !ok {
		return ""
	}
	return format(value)
}

// kernelSection returns the table of kernels, with a note below it if some times are estimates.
func kernelSection(work []totals.Work, calls callsColumn, width, maxRows int) []string {
	const note = totals.EstimateMark + "in CUDA graphs, estimated from a sample of their launches"

	if len(work) == 0 {
		return []string{"No kernels were timed.", ""}
	}
	lines := kernelTable(work, calls).render(width, maxRows)
	if slices.ContainsFunc(work, func(w totals.Work) bool { return w.Estimated }) {
		emptyLine := len(lines) - 1
		lines = slices.Insert(lines, emptyLine, fit(note, width))
	}
	return lines
}

func kernelTable(work []totals.Work, calls callsColumn) *table {
	var allSeconds float64
	for _, w := range work {
		allSeconds += w.Seconds
	}

	table := newTable("SHARE", "TIME", calls.heading(), "MEAN", "P99", "KERNEL")
	table.optional = []string{"MEAN", "TIME"}
	for _, w := range work {
		count := ""
		if !w.Estimated {
			count = calls.format(w.Calls)
		}
		mean := w.Seconds / w.Calls
		// The quantile's bucket can reach past all of a rare kernel's time.
		p99 := min(w.Durations.Quantile(0.99), w.Seconds)
		table.add(percent(w.Seconds/allSeconds), duration(w.Seconds), count, duration(mean), duration(p99), w.Name)
	}
	return table
}

func regionTable(t totals.Totals, calls callsColumn) *table {
	counts := t.By("gpu_region_calls_total", "region")
	host := t.By("gpu_region_host_seconds_total", "region")
	device := t.By("gpu_region_device_seconds_total", "region")
	energy := t.By("gpu_region_energy_joules_total", "region")

	longerTime := map[string]float64{}
	for name := range counts {
		longerTime[name] = max(host[name], device[name])
	}

	table := newTable(calls.heading(), "HOST", "DEVICE", "ENERGY", "REGION")
	for _, name := range largestFirst(longerTime) {
		table.add(
			calls.format(counts[name]),
			unlessZero(host[name], duration),
			unlessZero(device[name], duration),
			unlessZero(energy[name], joules),
			name,
		)
	}
	return table
}

func copyTable(t totals.Totals) *table {
	bytes := t.By("gpu_memcpy_bytes_total", "direction")
	seconds := t.By("gpu_memcpy_seconds_total", "direction")

	table := newTable("BYTES", "TIME", "COPIES")
	for _, direction := range largestFirst(seconds) {
		table.add(size(bytes[direction]), duration(seconds[direction]), strings.ReplaceAll(direction, "_", " "))
	}
	return table
}

// logSiteTable lists the values that were not finite, and then the sites by level.
func logSiteTable(t totals.Totals) *table {
	table := newTable("RECORDS", "LEVEL", "LOG SITE")

	nonFinite := t.By("gpu_log_nonfinite_total", "name")
	for _, name := range largestFirst(nonFinite) {
		table.add(whole(nonFinite[name]), "NaN", name)
	}

	records := t.By("gpu_log_records_total", "level", "site")
	busiestFirst := largestFirst(records)
	for _, level := range []string{"error", "warn", "info", "debug"} {
		for _, key := range busiestFirst {
			if site, ok := strings.CutPrefix(key, level+" "); ok {
				table.add(whole(records[key]), level, site)
			}
		}
	}
	return table
}
