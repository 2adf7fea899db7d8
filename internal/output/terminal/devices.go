package terminal

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

func deviceTable(t totals.Totals, period time.Duration) *table {
	up := t.By("gpu_device_up", "gpu")
	busy := busyShares(t, period)
	memory := t.By("gpu_device_memory_used_bytes", "gpu")
	power := t.By("gpu_device_power_watts", "gpu")
	temperature := t.By("gpu_device_temperature_celsius", "sensor", "gpu")
	models := deviceModels(t)

	table := newTable("GPU", "BUSY", "MEMORY", "POWER", "TEMP", "DEVICE")
	table.optional = []string{"TEMP"}
	for _, gpu := range slices.SortedFunc(maps.Keys(up), phrase.CompareNumerals) {
		name := models[gpu]
		if up[gpu] == 0 {
			name = "DOWN " + name
		}
		table.add(
			gpu,
			reading(busy, gpu, wholePercent),
			reading(memory, gpu, phrase.Size),
			reading(power, gpu, watts),
			reading(temperature, "gpu "+gpu, celsius),
			name,
		)
	}
	return table
}

// busyShares returns how busy each GPU is, by its index.
//
// The driver's reading is of a fraction of a second, and is taken only every few seconds, so it can miss all of a
// period's work. But a GPU was busy for at least as long as any one rank had kernels on it.
func busyShares(t totals.Totals, period time.Duration) map[string]float64 {
	shares := t.By("gpu_device_utilization_ratio", "gpu")
	if period == 0 {
		return shares
	}

	busiest := map[string]float64{} // by UUID
	for key, seconds := range t.By("gpu_workload_busy_seconds_total", "kind", "uuid", "rank", "workload") {
		kind, rest, _ := strings.Cut(key, " ")
		uuid, _, _ := strings.Cut(rest, " ")
		if kind != "copy" {
			busiest[uuid] = max(busiest[uuid], seconds)
		}
	}
	for key := range t.By("gpu_device_utilization_ratio", "gpu", "uuid") {
		gpu, uuid, _ := strings.Cut(key, " ")
		shares[gpu] = max(shares[gpu], min(1, busiest[uuid]/period.Seconds()))
	}
	return shares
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

// reading leaves the cell empty for a device that has no such reading.
func reading(values map[string]float64, key string, format formatter) string {
	value, ok := values[key]
	if !ok {
		return ""
	}
	return format(value)
}
