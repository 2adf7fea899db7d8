package exporter

import (
	"math"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// tables are all of the exporter's metrics. The constants beside each index its columns.
type tables struct {
	all []*table

	kernels, graphs, sampled, unsplit, busy, copies, allocated *table
	regionTimes, energy                                        *table
	sites, values, nonFinite, counters, gauges, sections       *table
	modeled                                                    [4]*table // by kind, from gpulog.Modeled
	traceTotals, traceLast                                     *table
	totals, records, dropped, running, untimed                 *table
}

// Most tables have a count, or bytes, and a time, by which their rows earn series.
const (
	count = iota
	seconds
)

const (
	kernelHistogram = 2 + iota
	kernelOccupancy
	kernelWait
)

const (
	regionDevice = 2 + iota
	regionHostHistogram
	regionDeviceHistogram
	regionWait
)

const (
	totalErrors = iota
	totalLostBytes
	totalUnclean
	totalUntimed
)

const (
	current = iota
	peak
)

// powers returns every step-th power of two from 2^from to 2^to.
func powers(from, to, step int) (bounds []float64) {
	for e := from; e <= to; e += step {
		bounds = append(bounds, math.Ldexp(1, e))
	}
	return bounds
}

func (t *tables) define(o Options) {
	var timeBounds, valueBounds []float64
	if o.ClassicBuckets {
		timeBounds, valueBounds = powers(-20, 4, 2), powers(-40, 40, 8)
	}
	counter := func(name, help string) column { return column{name: name, help: help, kind: metric.Counter, per: 1} }
	timer := func(name, help string) column { return column{name: name, help: help, kind: metric.Counter, per: 1e9} }
	gauge := func(name, help string) column { return column{name: name, help: help, kind: metric.Gauge, per: 1} }
	spread := func(name, help string, bounds []float64) column {
		return column{name: name, help: help, kind: metric.Histogram, classic: bounds, optional: true}
	}
	optional := func(c column) column { c.optional = true; return c }

	// add makes a table with a series for limit rows. Past that, `other` stands for its last `open` labels.
	add := func(limit, open int, labels []string, columns ...column) *table {
		table := newTable(append([]string{"workload"}, labels...), open, max(limit, 1), o.Expiry, columns)
		t.all = append(t.all, table)
		return table
	}
	lasting := func(t *table) *table { t.expiry = math.MaxInt64; t.lasting = true; return t }
	by := func(labels ...string) []string { return labels }
	n, all := o.MaxKernels, math.MaxInt32

	kernel := by("kernel")
	if o.KernelsByDevice {
		kernel = by("uuid", "kernel")
	}
	t.kernels = add(n, 1, kernel,
		counter("gpu_kernel_launches_total", "Launches of a kernel. Those in graphs count only with GPULOG_GRAPHS=nodes."),
		timer("gpu_kernel_seconds_total", "Time from start to end of a kernel's launches, on the device."),
		spread("gpu_kernel_duration_seconds", "Durations of a kernel's launches.", timeBounds),
		optional(gauge("gpu_kernel_theoretical_occupancy_ratio", "Share of a multiprocessor's warps that the kernel's last launch could fill.")),
		optional(timer("gpu_kernel_wait_seconds_total", "Time from enqueue to start of an OpenCL kernel's launches.")))
	t.graphs = add(n/4, 1, by("graph"),
		counter("gpu_graph_launches_total", "Launches of a CUDA graph."),
		timer("gpu_graph_seconds_total", "Time from start to end of a graph's launches."))
	t.unsplit = add(all, 0, nil,
		timer("gpu_graph_unsplit_seconds_total", "Time in graphs whose kernels are not in gpu_kernel_seconds_total."))
	t.sampled = add(n/2, 1, by("kernel"),
		timer("gpu_graph_kernel_sampled_seconds_total", "Time of a kernel in the few graph launches that were traced. Use it only for shares."))
	t.busy = add(max(n/2, 64), 2, by("kind", "uuid", "rank"),
		timer("gpu_workload_busy_seconds_total", "Elapsed time in which a process had work of a kind on a device. Overlapping work counts once."))
	t.copies = add(all, 0, by("direction"),
		counter("gpu_memcpy_bytes_total", "Bytes copied or set."),
		timer("gpu_memcpy_seconds_total", "Time of copies and memsets."))
	t.allocated = lasting(add(all, 0, by("uuid", "kind"),
		optional(gauge("gpu_workload_allocated_bytes", "Memory that the workload's processes hold.")),
		gauge("gpu_workload_allocated_peak_bytes", "Highest sum of the peaks of processes that ran at the same time.")))

	t.regionTimes = add(n/4, 1, by("region"),
		counter("gpu_region_calls_total", "Readings of a meter, an NVTX range or an OpenCL profile."),
		optional(timer("gpu_region_host_seconds_total", "Host time in a region.")),
		optional(timer("gpu_region_device_seconds_total", "Device time in a region.")),
		spread("gpu_region_host_duration_seconds", "Host times of a region's readings.", timeBounds),
		spread("gpu_region_device_duration_seconds", "Device times of a region's readings.", timeBounds),
		optional(timer("gpu_region_wait_seconds_total", "Time from enqueue to start of an OpenCL profile's first command.")))
	t.energy = add(n/4, 1, by("domain", "region"),
		counter("gpu_region_energy_joules_total", "Energy of the whole board or processor during a region. Do not sum nested regions."))

	t.sites = add(n/2, 1, by("level", "site"), counter("gpu_log_records_total", "Records from a line of the device log."))
	t.values = add(n/8, 1, by("name"), spread("gpu_log_value", "Finite values from GPULOG_VALUE.", valueBounds))
	t.nonFinite = lasting(add(n/2, 1, by("name"),
		counter("gpu_log_nonfinite_total", "Values that were NaN or infinite, and a counter's negative steps.")))
	t.counters = add(n/8, 1, by("name"), counter("gpu_log_steps_total", "Sum of the steps from GPULOG_COUNTER."))
	t.gauges = add(n/8, 1, by("name"), optional(gauge("gpu_log_last_value", "Last value from GPULOG_GAUGE.")))
	t.sections = add(n/8, 1, by("name"),
		counter("gpu_log_timer_calls_total", "Readings of a GPULOG_TIMER, one for each warp."),
		timer("gpu_log_timer_seconds_total", "Sum of a GPULOG_TIMER's readings. Warps overlap, so this is not elapsed time."),
		spread("gpu_log_timer_duration_seconds", "Readings of a GPULOG_TIMER.", timeBounds))

	result := by("analysis", "measure", "kernel", "site")
	t.traceTotals = add(n, 2, result, counter("gpu_trace_sampled_total", "A count from a trace generator, over the blocks that were sampled."))
	t.traceLast = add(n, 2, result, optional(gauge("gpu_trace_sampled_last", "A trace generator's figure for the last launch that had sampled blocks.")))

	quda := by("volume", "kernel", "aux")
	t.modeled = [...]*table{
		add(n, 3, quda,
			counter("gpu_quda_calls_total", "Calls in QUDA's profiles."),
			timer("gpu_quda_modeled_seconds_total", "Calls in QUDA's profiles times their cached tuning time. Not a measurement.")),
		add(n/4, 3, quda,
			counter("gpu_quda_async_calls_total", "Calls in QUDA's async profiles."),
			timer("gpu_quda_async_modeled_seconds_total", "Modeled time in QUDA's async profiles. It includes kernels that gpu_quda_modeled_seconds_total has too.")),
		add(n/4, 3, quda,
			counter("gpu_quda_traced_calls_total", "Rows of QUDA's traces. Its profiles count the same calls."),
			timer("gpu_quda_traced_modeled_seconds_total", "Modeled time in QUDA's traces, policies and their kernels alike.")),
		add(n/2, 3, quda, optional(gauge("gpu_quda_tuned_seconds", "Best time of a kernel when QUDA tuned it."))),
	}

	t.totals = lasting(add(all, 0, nil,
		counter("gpu_log_errors_total", "Records at level error, from all sites."),
		counter("gpu_exporter_lost_bytes_total", "Bytes of frames that were damaged, unfinished or of an unknown kind."),
		counter("gpu_exporter_unclean_exits_total", "Processes that ended without closing their log. Their last kernels are missing."),
		counter("gpu_exporter_untimed_launches_total", "Work that was counted without a time, because it had not ended when its record was flushed, or was a graph's last launch with its nodes traced.")))
	t.records = add(all, 0, by("kind"), counter("gpu_exporter_records_total", "Records read."))
	t.dropped = lasting(add(all, 0, by("reason"), counter("gpu_exporter_records_dropped_total", "Records lost before they were read.")))
	t.running = lasting(add(all, 0, by("timers"), gauge("gpu_workload_processes", "Running processes, by the state of their kernel timers.")))
	t.untimed = lasting(add(all, 0, by("reason"),
		counter("gpu_exporter_untimed_processes_total", "Processes whose kernel timers were unavailable, or yielded to another tool.")))

	for _, timed := range []*table{t.kernels, t.graphs, t.regionTimes, t.modeled[0], t.modeled[1], t.modeled[2]} {
		timed.merit = seconds
	}
	t.traceTotals.merit, t.traceLast.merit = resultMerit, resultMerit
}
