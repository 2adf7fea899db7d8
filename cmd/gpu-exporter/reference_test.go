//go:build cgo && linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheReferencePageIsCurrent(t *testing.T) {
	page := "# Metrics\n\n<!-- `go test ./cmd/gpu-exporter -update` writes this page from the descriptors. -->\n\n" +
		"Units are base units. A reading that is unsupported or stale is absent, never zero.\n" +
		"Histograms are native; `--histograms.classic` adds classic buckets. [Limits](limits.md) has the caps on series.\n"
	for _, section := range []struct {
		title, common string
		families      []*metric.Family
	}{
		{"Workloads", "workload", exporter.New(exporter.Options{}).Families()},
		{"Devices", "", device.Families()},
		{"The exporter", "", append([]*metric.Family{budget.Exported, budget.Skipped}, drainFamilies...)},
	} {
		if page += "\n## " + section.title + "\n\n"; section.common != "" {
			page += "All have the label `" + section.common + "`.\n\n"
		}
		page += "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n"
		for _, f := range section.families {
			labels := strings.Trim(strings.TrimPrefix(strings.Join(f.Labels, ", "), section.common), ", ")
			page += fmt.Sprintf("| `%s` | %s | %s | %s |\n", f.Name, strings.ToLower(f.Type.String()), labels, f.Help)
		}
	}
	testkit.Golden(t, testkit.Path("docs", "metrics.md"), page)
}
