package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Summary returns tables of devices, kernels, regions, log sites and losses. With a period it
// gives rates over that period, and otherwise totals.
func Summary(t Totals, period time.Duration, s Screen) string {
	calls, count := "CALLS", whole
	if period > 0 {
		calls, count = "CALLS/s", func(n float64) string { return digits(n / period.Seconds()) }
	}
	small := 0
	if s.Rows > 0 {
		small = max(2, s.Rows/8)
	}
	devices := devices(t).render(s.Width, s.Rows/3)
	rest := slices.Concat(
		regions(t, calls, count).render(s.Width, small), copies(t).render(s.Width, small), sites(t).render(s.Width, small), footer(t.Total(), s.Width))
	work, note := kernels(t, calls, count)
	rows := 0
	if s.Rows > 0 {
		rows = max(3, s.Rows-len(devices)-len(rest)-3)
	}
	middle := work.render(s.Width, rows)
	if len(middle) == 0 {
		middle = []string{"No kernels were timed.", ""}
	} else if note != "" {
		middle = slices.Insert(middle, len(middle)-1, fit(note, s.Width))
	}
	return join(devices, middle, rest)
}

func devices(t Totals) *table {
	table := newTable("GPU", "BUSY", "MEMORY", "POWER", "TEMP", "DEVICE")
	table.spare = []int{4}
	cell := func(family, key string, show func(float64) string, labels ...string) string {
		if v, ok := t.By(family, append([]string{"gpu"}, labels...)...)[key]; ok {
			return show(v)
		}
		return ""
	}
	up, models := t.By("gpu_device_up", "gpu"), map[string]string{}
	for key := range t.By("gpu_device_info", "gpu", "model") {
		gpu, model, _ := strings.Cut(key, " ")
		models[gpu] = model
	}
	for _, gpu := range slices.SortedFunc(maps.Keys(up), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
		if up[gpu] == 0 {
			models[gpu] = "DOWN " + models[gpu]
		}
		table.add(gpu, cell("gpu_device_utilization_ratio", gpu, func(v float64) string { return whole(100*v) + "%" }),
			cell("gpu_device_memory_used_bytes", gpu, size), cell("gpu_device_power_watts", gpu, func(v float64) string { return whole(v) + " W" }),
			cell("gpu_device_temperature_celsius", gpu+" gpu", func(v float64) string { return whole(v) + " °C" }, "sensor"), models[gpu])
	}
	return table
}

func kernels(t Totals, calls string, count func(float64) string) (_ *table, note string) {
	table, all, total := newTable("SHARE", "TIME", calls, "MEAN", "P99", "KERNEL"), t.Work(), 0.0
	table.spare = []int{3, 1}
	for _, w := range all {
		total += w.Seconds
	}
	for _, w := range all {
		n := count(w.Calls)
		if strings.HasPrefix(w.Name, estimated) {
			n, note = "", estimated+"in CUDA graphs, estimated from a sample of their launches"
		}
		p99 := min(w.spread.Quantile(0.99), w.Seconds) // its bucket can reach past all of a rare kernel's time
		table.add(percent(w.Seconds/total), duration(w.Seconds), n, duration(w.Seconds/w.Calls), duration(p99), w.Name)
	}
	return table, note
}

func regions(t Totals, calls string, count func(float64) string) *table {
	table := newTable(calls, "HOST", "DEVICE", "ENERGY", "REGION")
	n, host, device := t.By("gpu_region_calls_total", "region"), t.By("gpu_region_host_seconds_total", "region"), t.By("gpu_region_device_seconds_total", "region")
	energy, order := t.By("gpu_region_energy_joules_total", "region"), map[string]float64{}
	for name := range n {
		order[name] = max(host[name], device[name])
	}
	some := func(v float64, show func(float64) string) string {
		if v == 0 {
			return ""
		}
		return show(v)
	}
	for _, name := range largest(order) {
		table.add(count(n[name]), some(host[name], duration), some(device[name], duration), some(energy[name], func(v float64) string { return digits(v) + " J" }), name)
	}
	return table
}

func copies(t Totals) *table {
	table, bytes, seconds := newTable("BYTES", "TIME", "COPIES"), t.By("gpu_memcpy_bytes_total", "direction"), t.By("gpu_memcpy_seconds_total", "direction")
	for _, direction := range largest(seconds) {
		table.add(size(bytes[direction]), duration(seconds[direction]), strings.ReplaceAll(direction, "_", " "))
	}
	return table
}

// sites gives totals even with a period, since one error matters long after it.
func sites(t Totals) *table {
	table, records := newTable("RECORDS", "LEVEL", "LOG SITE"), t.Total().By("gpu_log_records_total", "level", "site")
	nonFinite := t.Total().By("gpu_log_nonfinite_total", "name")
	for _, name := range largest(nonFinite) {
		table.add(whole(nonFinite[name]), "NaN", name)
	}
	for _, level := range []string{"error", "warn", "info", "debug"} {
		for _, key := range largest(records) {
			if site, ok := strings.CutPrefix(key, level+" "); ok {
				table.add(whole(records[key]), level, site)
			}
		}
	}
	return table
}

func footer(t Totals, width int) []string {
	var losses []string
	dropped, untimed := t.By("gpu_exporter_records_dropped_total", "reason"), t.By("gpu_exporter_untimed_processes_total", "reason")
	for _, reason := range largest(dropped) {
		losses = append(losses, whole(dropped[reason])+" "+reason)
	}
	lines := []string{whole(t.sum("gpu_exporter_records_total")) + " records read; dropped: " + cmp.Or(strings.Join(losses, ", "), "none")}
	for _, reason := range largest(untimed) {
		lines = append(lines, "Processes whose timers were "+reason+": "+whole(untimed[reason]))
	}
	if n := t.sum("gpu_exporter_unclean_exits_total"); n > 0 {
		lines = append(lines, "Processes that ended abruptly, without their last kernels: "+whole(n))
	}
	for i := range lines {
		lines[i] = fit(lines[i], width)
	}
	return lines
}
