package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Summary returns the errors and NaNs, then tables of devices, kernels, regions, copies and log sites, and last what
// is missing. With a period it gives rates over that period, and otherwise totals.
func Summary(t totals.Totals, period time.Duration, s Screen) string {
	return Run{Parts: map[string]totals.Totals{"": t}}.summary(period, s)
}

// Merged returns one summary for a run. Of several ranks it gives each kernel's time in the fastest, the median and
// the slowest, and says which had the errors and the losses.
func (r Run) Merged(s Screen) string {
	return r.summary(0, s)
}

func (r Run) summary(period time.Duration, s Screen) string {
	t := r.sum()
	calls := callsColumn{period: period}

	first := r.errorTable(s).render(s.Width, errorRows(s))
	last := r.losses(s)

	// On a screen of limited height, the kernels get the rows that the other tables leave.
	above := deviceTable(t).render(s.Width, s.Rows/3)
	below := slices.Concat(
		regionTable(t, calls).render(s.Width, minorTableRows(s)),
		copyTable(t).render(s.Width, minorTableRows(s)),
		logSiteTable(t.Cumulative()).render(s.Width, minorTableRows(s)), // one warning matters long after it
	)
	if period == 0 {
		below = append(below, r.straggler(s)...)
	}
	rows := kernelRows(s, len(first)+len(above)+len(below)+len(last))

	var kernels []string
	if len(r.workers()) > 1 {
		kernels = r.kernelSection(s.Width, rows)
	} else {
		work := t.Work()
		kernels = kernelSection(work, kernelTable(work, calls), s.Width, rows)
	}

	middle := slices.Concat(above, kernels, below)
	if s.Rows > 0 {
		middle = shorten(middle, s.Rows-len(first)-len(last), s.Width)
	}
	return join(first, middle, last)
}

// shorten returns at most so many lines, but at least one. If some do not fit, the last says so.
func shorten(lines []string, most, width int) []string {
	if len(lines) <= most {
		return lines
	}
	kept := slices.Clone(lines[:max(0, most-1)])
	note := fmt.Sprintf("… %d more lines do not fit", len(lines)-len(kept))
	return append(kept, fit(note, width))
}

// errorRows lets the errors take up to half of a screen.
func errorRows(s Screen) int {
	const otherLines = 2 // the heading and an empty line
	if s.Rows <= 0 {
		return 0
	}
	return max(2, s.Rows/2-otherLines)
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

// kernelSection draws a table of some work. It adds a note below it if some times are estimates.
func kernelSection(work []totals.Work, table *table, width, maxRows int) []string {
	const note = totals.EstimateMark + "in CUDA graphs, estimated from a sample of their launches"

	if len(work) == 0 {
		return []string{fit("No kernels were timed.", width), ""}
	}
	if slices.ContainsFunc(work, func(w totals.Work) bool { return w.Estimated }) {
		table.notes = append(table.notes, note)
	}
	return table.render(width, maxRows)
}

func totalSeconds(work []totals.Work) float64 {
	var total float64
	for _, w := range work {
		total += w.Seconds
	}
	return total
}

func kernelTable(work []totals.Work, calls callsColumn) *table {
	allSeconds := totalSeconds(work)
	table := newTable("SHARE", "TIME", calls.heading(), "MEAN", "P99", "KERNEL")
	table.optional = []string{"MEAN", "TIME"}
	for _, w := range work {
		count := ""
		if !w.Estimated {
			count = calls.format(w.Calls)
		}
		mean := w.Seconds / w.Calls
		table.add(percent(w.Seconds/allSeconds), duration(w.Seconds), count, duration(mean), duration(w.P99()), w.Name)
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

// logSiteTable lists the sites by level. Errors have a table of their own.
func logSiteTable(t totals.Totals) *table {
	table := newTable("RECORDS", "LEVEL", "LOG SITE")
	records := t.By("gpu_log_records_total", "level", "site")
	busiestFirst := largestFirst(records)
	for _, level := range []string{"warn", "info", "debug"} {
		for _, key := range busiestFirst {
			if site, ok := strings.CutPrefix(key, level+" "); ok {
				table.add(whole(records[key]), level, site)
			}
		}
	}
	return table
}
