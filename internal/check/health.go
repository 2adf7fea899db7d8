package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/xid"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// ReadDevices reads each GPU once, and returns the metrics that an exporter would serve.
func ReadDevices(ctx context.Context, o Options) ([]*dto.MetricFamily, error) {
	if o.Backend == nil {
		return nil, errors.New("this build cannot read GPUs: give it the address of an exporter that can")
	}
	monitor, state := readOnce(ctx, o)
	registry := prometheus.NewRegistry()
	registry.MustRegister(device.Collector(state), device.LiveCollector(monitor, state, &pods.Watcher{}))
	return registry.Gather()
}

// Health writes how each GPU is, by an exporter's metrics, and returns the highest remedy. A node that should have
// more GPUs than it shows needs a reboot.
func Health(out io.Writer, families []*dto.MetricFamily, expected int) (device.Remedy, error) {
	metrics := totals.New(families)
	gpus := gpusOf(metrics)
	isStale := slices.ContainsFunc(gpus, func(g gpuHealth) bool { return !g.judged })
	switch {
	case isStale:
		return 0, errors.New("the exporter has no fresh word on a GPU's health")
	case len(gpus) == 0 && expected == 0:
		return 0, errors.New("found no GPU")
	}

	var report strings.Builder
	worst := device.Healthy
	for _, g := range gpus {
		worst = max(worst, g.remedy)
		report.WriteString(g.describe())
	}
	if len(gpus) < expected {
		worst = max(worst, device.Reboot)
		fmt.Fprintf(&report, "Only %d of %d GPUs are there: %v\n", len(gpus), expected, device.Reboot)
	}
	if up, _ := metrics.Sum("gpu_exporter_kernel_log_up"); up == 0 {
		report.WriteString("The kernel's log could not be read, so some XIDs are not seen.\n")
	}

	_, err := io.WriteString(out, headline(gpus, worst, expected)+"\n"+report.String())
	return worst, err
}

// headline is short, since node-problem-detector and Slurm show little more than a line.
func headline(gpus []gpuHealth, worst device.Remedy, expected int) string {
	if worst == device.Healthy {
		return fmt.Sprintf("healthy: %d of %d GPUs", len(gpus), len(gpus))
	}
	for _, g := range gpus {
		if g.remedy == worst && len(g.problems) > 0 {
			return fmt.Sprintf("%v: GPU %s, %s", worst, g.index, g.problems[0].name)
		}
	}
	return fmt.Sprintf("%v: %d of %d GPUs", worst, len(gpus), expected)
}

type gpuHealth struct {
	index, uuid, busID string
	judged             bool
	remedy             device.Remedy
	problems           []gpuProblem // the worst first
}

type gpuProblem struct {
	name, uuid string
	remedy     device.Remedy
}

func gpusOf(metrics totals.Totals) []gpuHealth {
	remedies := metrics.By("gpu_device_health", "gpu", "uuid")
	var gpus []gpuHealth
	for info := range metrics.Each("gpu_device_info") {
		if info.Label("parent_uuid") != "" {
			continue
		}
		g := gpuHealth{index: info.Label("gpu"), uuid: info.Label("uuid"), busID: info.Label("pci_bus_id")}
		remedy, judged := remedies[g.index+" "+g.uuid]
		g.remedy = device.Remedy(remedy)
		g.judged = judged
		g.problems = problemsOf(metrics, g)
		gpus = append(gpus, g)
	}
	slices.SortFunc(gpus, func(a, b gpuHealth) int {
		return cmp.Or(cmp.Compare(len(a.index), len(b.index)), cmp.Compare(a.index, b.index))
	})
	return gpus
}

// problemsOf includes those of the GPU's instances.
func problemsOf(metrics totals.Totals, g gpuHealth) []gpuProblem {
	instances := metrics.By("gpu_device_info", "uuid", "parent_uuid")
	var problems []gpuProblem
	for series := range metrics.Each("gpu_device_health_problem") {
		p := gpuProblem{name: series.Label("problem"), uuid: series.Label("uuid"), remedy: device.Remedy(series.Value())}
		isOwn := p.uuid == g.uuid || instances[p.uuid+" "+g.uuid] > 0
		if isOwn && series.Label("gpu") == g.index {
			problems = append(problems, p)
		}
	}
	slices.SortStableFunc(problems, func(a, b gpuProblem) int { return cmp.Compare(b.remedy, a.remedy) })
	return problems
}

func (g gpuHealth) describe() string {
	lines := fmt.Sprintf("GPU %s  %s  %s  %v\n", g.index, g.busID, g.uuid, g.remedy)
	for _, p := range g.problems {
		lines += "  " + device.DescribeProblem(p.name, xid.Meaning)
		if p.uuid != g.uuid {
			lines += ", in " + p.uuid
		}
		lines += "\n"
	}
	return lines
}
