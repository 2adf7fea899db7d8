//go:build cgo && linux

package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

// rightlyEmpty has the open panels that list what the demo does not have: faults, and a scheduler.
var rightlyEmpty = []string{
	"Unhealthy GPUs", "XIDs in this range, by GPU", "Problems", "Allocated to", "Stalls", "Crashes, in this range",
	"Input lost", "Exporters that cannot be scraped", "Pods with a GPU and no sidecar that is scraped",
}

// Prometheus scrapes it as under Compose: as a static target, with no namespace or pod.
func TestDashboardsUnderTheDemo(t *testing.T) {
	testkit.Program(t, "prometheus")
	p := startPrometheus(t, true, e2e.Start(t, nil, "demo").Address)
	p.await(t, "a scrape", "gpu_log_errors_total")

	// Each as it opens, and the workload's also for a plain PyTorch job and for the starved one.
	for _, d := range chartDashboards(t) {
		awaitOpenPanels(t, p, d, nil)
	}
	workload := chartDashboard(t, "workload")
	awaitOpenPanels(t, p, workload, choices{"workload": "pretrain"})
	awaitOpenPanels(t, p, workload, choices{"workload": "vision"})

	for _, view := range viewsOf(t, lastMinute(p), workload, "workload") {
		for _, panel := range workload.AllPanels() {
			checkShares(t, view, panel)
		}
	}

	testkit.Eventually(t, "the hang", func() bool {
		hung := openChartDashboard(t, lastMinute(p), "workload", choices{"workload": "finetune"})
		return hung.lastValues(t, "Stalls", "For", "rank", "held_up")["0 ranks"] > 0
	})
}

func awaitOpenPanels(t *testing.T, p prometheus, d grafana.Dashboard, chosen choices) {
	var needed []grafana.Panel
	for _, panel := range d.OpenPanels() {
		switch {
		case !slices.Contains(rightlyEmpty, panel.Title):
			needed = append(needed, panel)
		case panel.FieldConfig.Defaults.NoValue == "":
			t.Errorf("%s: %s has no words for being empty", d.Title, panel.Title)
		}
	}

	awaitPanels(t, d.Title, needed, func() []grafana.View {
		return []grafana.View{testkit.Must(lastMinute(p).Open(d, chosen))(t)}
	})
}

// checkShares holds a stack of shares, or a table's column of them, to 100% at each time.
func checkShares(t *testing.T, view grafana.View, panel grafana.Panel) {
	settings := panel.FieldConfig.Defaults
	isStack := settings.Unit == "percentunit" && settings.Custom.Stacking != nil
	isColumn := panel.Title == kernelsTable || strings.HasPrefix(panel.Title, "Where the host was")
	if !isStack && !isColumn {
		return
	}

	sums := map[model.Time]model.SampleValue{}
	for _, series := range testkit.Must(view.Query(panel.Targets[0]))(t) {
		for _, point := range series.Values {
			sums[point.Timestamp] += point.Value
		}
	}
	for _, sum := range sums {
		if sum > 1+1e-9 {
			t.Errorf("%s: the shares in %s add up to %g", view.Values["workload"], panel.Title, sum)
		}
	}
}
