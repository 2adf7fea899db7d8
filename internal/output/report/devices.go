package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// gpu is a whole GPU. Those of several nodes can have one index, and those that never answered have one UUID.
type gpu struct{ index, uuid string }

func gpuOf(s totals.Series) gpu { return gpu{index: s.Label("gpu"), uuid: s.Label("uuid")} }

// readings are those of one family.
type readings map[gpu]float64

// deviceTotals returns those that have the devices' readings.
func (r *Report) deviceTotals() totals.Totals { return *cmp.Or(r.run.Devices, &r.sum) }

func (r *Report) readings(family string) readings {
	values := readings{}
	for s := range r.deviceTotals().Each(family) {
		if sensor := s.Label("sensor"); sensor == "" || sensor == "gpu" {
			values[gpuOf(s)] = s.Value()
		}
	}
	return values
}

// cell is empty for a GPU that has no such reading.
func (values readings) cell(g gpu, format formatter) Cell {
	value, known := values[g]
	if !known {
		return Cell{}
	}
	return figure(value, format)
}

// gpus returns them in the order of their indexes, and whether some have the same.
func (r *Report) gpus() (all []gpu, shareIndexes bool) {
	indexes := map[string]bool{}
	for g := range r.readings("gpu_device_up") {
		all = append(all, g)
		indexes[g.index] = true
	}
	slices.SortFunc(all, func(a, b gpu) int {
		return cmp.Or(phrase.CompareNumerals(a.index, b.index), cmp.Compare(a.uuid, b.uuid))
	})
	return all, len(indexes) < len(all)
}

// Devices has a row for each GPU.
func (r *Report) Devices() *Table {
	up := r.readings("gpu_device_up")
	busy := r.busyShares()
	memory := r.readings("gpu_device_memory_used_bytes")
	power := r.readings("gpu_device_power_watts")
	temperature := r.readings("gpu_device_temperature_celsius")
	users := r.deviceUsers()
	models := map[gpu]string{}
	for s := range r.deviceTotals().Each("gpu_device_info") {
		models[gpuOf(s)] = s.Label("model")
	}

	table := newTable("Devices", "GPU", "BUSY", "MEMORY", "POWER", "TEMP", "USED BY", "DEVICE")
	table.Optional = []string{"TEMP", "POWER"}
	table.RowsAre = "GPUs"
	if r.run.Devices != nil {
		table.Notes = []string{"BUSY and POWER are the means of the run's readings, and MEMORY and TEMP the highest."}
	}
	all, shareIndexes := r.gpus()
	if r.isOfOneWorkload {
		used := r.sum.By("gpu_workload_busy_seconds_total", "uuid")
		all = slices.DeleteFunc(all, func(g gpu) bool {
			_, isUsed := used[g.uuid]
			return !isUsed
		})
	}
	for _, g := range all {
		model := models[g]
		if up[g] == 0 {
			model = "DOWN " + model
		}
		if shareIndexes {
			model += ", " + g.uuid
		}
		table.add(
			numeral(g.index),
			busy.cell(g, wholePercent),
			memory.cell(g, phrase.Size),
			power.cell(g, watts),
			temperature.cell(g, celsius),
			name(strings.Join(users[g.uuid], ", ")),
			name(model),
		)
	}
	return table
}

// busyShares returns how busy each GPU is.
//
// The driver's reading is of a fraction of a second, and is taken only every few seconds, so it can miss all of a
// period's work. But a GPU was busy for at least as long as any one rank had kernels on it.
func (r *Report) busyShares() readings {
	shares := r.readings("gpu_device_utilization_ratio")
	if r.options.Period == 0 {
		return shares
	}

	busiest := map[string]float64{} // by UUID
	for key, seconds := range r.sum.By("gpu_workload_busy_seconds_total", "kind", "uuid", "rank", "workload") {
		kind, rest, _ := strings.Cut(key, " ")
		uuid, _, _ := strings.Cut(rest, " ")
		if kind != "copy" {
			busiest[uuid] = max(busiest[uuid], seconds)
		}
	}
	for g, share := range shares {
		shares[g] = max(share, min(1, busiest[g.uuid]/r.options.Period.Seconds()))
	}
	return shares
}

// deviceUsers returns, by UUID, the workloads that had work on each GPU, and the pods and batch jobs that hold it.
func (r *Report) deviceUsers() map[string][]string {
	users := map[string][]string{}
	add := func(uuid, user string) {
		if user != "" && !slices.Contains(users[uuid], user) {
			users[uuid] = append(users[uuid], user)
		}
	}

	running := r.sum.By("gpu_workload_processes", "workload")
	for s := range r.sum.Each("gpu_workload_busy_seconds_total") {
		if s.Value() > 0 || running[s.Label("workload")] > 0 { // one that hangs has no new time
			add(s.Label("uuid"), s.Label("workload"))
		}
	}
	for s := range r.sum.Each("gpu_device_allocation_info") {
		if pod := s.Label("pod"); pod != "" {
			add(s.Label("uuid"), s.Label("namespace")+"/"+pod)
		}
		if job := s.Label("hpc_job"); job != "" {
			add(s.Label("uuid"), "job "+job)
		}
	}
	return users
}
