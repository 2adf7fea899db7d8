package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// unhealthyDevices returns a sentence for each of the first few GPUs that need something, the worst first.
func (r *Report) unhealthyDevices() []string {
	const most = 3

	health := r.readings("gpu_device_health")
	all, shareIndexes := r.gpus()
	unhealthy := slices.DeleteFunc(all, func(g gpu) bool { return device.Remedy(health[g]) == device.Healthy })
	slices.SortStableFunc(unhealthy, func(a, b gpu) int { return int(health[b] - health[a]) })

	var sentences []string
	for _, g := range unhealthy[:min(most, len(unhealthy))] {
		which := g.index
		if shareIndexes {
			which = g.uuid
		}
		remedy := device.Remedy(health[g])
		sentences = append(sentences, fmt.Sprintf("Health: GPU %s has %s: %s.", which, r.problemsOf(g, shareIndexes), remedy))
	}
	if len(unhealthy) > most {
		sentences = append(sentences, fmt.Sprintf("Health: and %d more.", len(unhealthy)-most))
	}
	return sentences
}

// problemsOf names them as the metrics and docs/health.md do. Those of MIG instances have their GPU's index.
func (r *Report) problemsOf(g gpu, shareIndexes bool) string {
	var problems []string
	for s := range r.deviceTotals().Each("gpu_device_health_problem") {
		if of := gpuOf(s); of == g || of.index == g.index && !shareIndexes {
			problems = append(problems, s.Label("problem"))
		}
	}
	slices.Sort(problems)
	problems = slices.Compact(problems)

	switch len(problems) {
	case 0:
		return "a problem"
	case 1:
		return "the problem " + problems[0]
	default:
		return "the problems " + strings.Join(problems, ", ")
	}
}
