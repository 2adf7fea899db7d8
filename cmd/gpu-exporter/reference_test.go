package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const pageHead = "# Metrics\n\n" +
	"<!-- `go test ./cmd/gpu-exporter -update` writes this page from the descriptors. -->\n\n" +
	"Units are base units. A reading that is unsupported or stale is absent, never zero.\n" +
	"Histograms are native; `--histograms.classic` adds classic buckets. [Series and queries](series.md) has the caps.\n"

func TestTheReferencePageIsCurrent(t *testing.T) {
	own := append([]*metric.Family{budget.Exported, budget.Skipped}, pipeline.DrainFamilies()...)
	own = append(own, pipeline.MemoryFamilies()...)
	own = append(own, pipeline.RecordingFamilies()...)
	page := pageHead +
		section("Workloads", "workload", catalog.Families()) +
		section("Devices", "", device.Families()) +
		section("Waste", "", waste.Families(waste.PodLabels{})) +
		section("The exporter", "", own)
	testkit.Golden(t, testkit.Path("docs", "metrics.md"), page)
}

// section returns a table of metrics. If they all start with one label, it is named once above the table.
func section(title, commonLabel string, families []*metric.Family) string {
	var s strings.Builder
	fmt.Fprintf(&s, "\n## %s\n\n", title)
	if commonLabel != "" {
		fmt.Fprintf(&s, "All have the label `%s`.\n\n", commonLabel)
	}

	s.WriteString("| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n")
	for _, f := range families {
		labels := f.Labels
		if commonLabel != "" {
			labels = labels[1:]
		}
		kind := strings.ToLower(f.Type.String())
		fmt.Fprintf(&s, "| `%s` | %s | %s | %s |\n", f.Name, kind, strings.Join(labels, ", "), f.Help)
	}
	return s.String()
}
