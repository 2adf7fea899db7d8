//go:build cgo && linux

package scale

import (
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// These run the benchmarks' code on a fleet with one node in each group, and time nothing.

// hurriedRules returns the chart's, with a short interval.
func hurriedRules(t *testing.T, interval time.Duration) ruleFile {
	rules := readRules(t, flags.chart)
	for i := range rules.Groups {
		rules.Groups[i].Interval = model.Duration(interval)
	}
	return rules
}

func TestTheHistoryGivesPanelsAndRulesTheirData(t *testing.T) {
	t.Parallel()
	o := options{native: true, chart: flags.chart, dir: t.TempDir(), panels: flags.panels, repeats: 1}

	testkit.Equal(t, "panels with no data", emptyPanels(timePanels(t, o)), []string{
		"health: Exporters that cannot be scraped",
		"workload: Energy", // no recording in testdata has a meter of energy
	})

	times := timeRules(t, o, hurriedRules(t, 10*time.Second))
	testkit.Equal(t, "the faulty GPU has alerts", times.groups["gpu-exporter.devices"].alerts > 0, true)
}

func TestScrapesGiveTheSeriesThatBlocksHave(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 0, time.Now())
	s := startScraping(t, f, ruleFile{}, true, 5*time.Second)

	// A pod of this group lives for the whole test.
	pod := source{shape: f.slots[0].sidecar}
	scraped := s.number(t, `count({namespace="research", container="gpu-exporter"})`, time.Now())
	testkit.Equal(t, "series of a pod", int(scraped), len(pod.series(t, true, everything)))
	gpus := s.number(t, "count(group by (uuid) (gpu_device_up))", time.Now())
	testkit.Equal(t, "GPUs", int(gpus), gpusInNode*len(groups))

	const joined = `count(group by (uuid, pod) (gpu_workload_busy_seconds_total{namespace="research"})
		and on (uuid, pod) gpu_device_allocation_info)`
	testkit.Equal(t, "GPUs that the pod and its node agree on", s.number(t, joined, time.Now()), 8)
}
