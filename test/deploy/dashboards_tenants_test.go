//go:build cgo && linux

package deploy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

// tenant is one of several jobs that all have the name vllm, a rank 0, and a GPU of their own on one node.
type tenant struct{ namespace, pod, instance, gpu string }

var tenants = []tenant{
	{"team-a", "vllm-0", "10.0.0.1:9400", "0"},
	{"team-a", "vllm-1", "10.0.0.2:9400", "1"},
	{"team-b", "vllm-0", "10.0.0.3:9400", "2"},
	{"", "", "slurm-1:9400", "3"},
	{"", "", "slurm-2:9400", "4"},
}

// series returns one of each documented metric of workloads and devices.
func (o tenant) series(t *testing.T, value float64) []steadySeries {
	sections := strings.Split(testkit.ReadFile(t, testkit.Path("docs", "metrics.md")), "\n## ")
	fixed := map[string]string{
		"uuid": "GPU-" + o.gpu, "gpu": o.gpu, "rank": "0", "kind": "compute", "pipe": "tensor", "site": "",
		"measure": "efficiency", "workload": "vllm", "namespace": o.namespace, "pod": o.pod,
	}
	labelsOf := func(names []string, instance string) model.LabelSet {
		labels := model.LabelSet{"instance": model.LabelValue(instance)}
		for _, name := range names {
			text, isFixed := fixed[name]
			if !isFixed {
				text = "some"
			}
			if text != "" {
				labels[model.LabelName(name)] = model.LabelValue(text)
			}
		}
		return labels
	}

	var all []steadySeries
	add := func(name string, labels model.LabelSet) {
		series := name + strings.ReplaceAll(labels.String(), ", ", ",")
		// Values differ by name, or a count less its untimed part would be zero.
		all = append(all, steadySeries{series: series, value: value / float64(len(name))})
	}
	for name, labels := range documentedMetrics(sections[1]) {
		add(name, labelsOf(append(labels, "workload", "namespace", "pod"), o.instance))
	}
	for name, labels := range documentedMetrics(sections[2]) {
		if slices.Contains(labels, "uuid") {
			add(name, labelsOf(labels, "node"))
		}
	}
	return all
}

// seenBy returns all that the workload's dashboard shows to a tenant, less the series that are labelled as another's.
func (o tenant) seenBy(t *testing.T, source grafana.Source) map[string]string {
	chosen := map[string]string{"workload": "vllm", "namespace": o.namespace, "pod": o.pod, "instance": o.instance}
	d := openChartDashboard(t, source, "workload", chosen)
	isNamesake := func(labels model.Metric) bool {
		return slices.ContainsFunc(tenants, func(other tenant) bool {
			return other != o && other.namespace == o.namespace && string(labels["instance"]) == other.instance
		})
	}

	seen := map[string]string{}
	for _, panel := range d.AllPanels() {
		for i, answer := range testkit.Must(d.Answer(panel))(t) {
			for _, series := range answer {
				if !isNamesake(series.Metric) {
					seen[fmt.Sprint(panel.Title, ", query ", i, series.Metric)] = series.Values[0].Value.String()
				}
			}
		}
	}
	return seen
}

// The others' values are higher, and not in proportion, so they would also move a maximum or a ratio.
func TestTheWorkloadsDashboardNeverMixesTenants(t *testing.T) {
	var together []steadySeries
	for i, o := range tenants {
		for _, s := range o.series(t, 1) {
			s.value += float64(i)
			together = append(together, s)
		}
	}
	shared := backfill(t, together)

	for _, o := range []tenant{tenants[0], tenants[3]} {
		own := slices.DeleteFunc(slices.Clone(together), func(s steadySeries) bool {
			return !strings.Contains(s.series, o.instance) && !strings.Contains(s.series, "GPU-"+o.gpu)
		})
		alone := o.seenBy(t, backfill(t, own))
		if len(alone) < 60 {
			t.Errorf("%v sees only %d series", o, len(alone))
		}
		testkit.Equal(t, fmt.Sprint("what ", o, " sees"), o.seenBy(t, shared), alone)
	}
}
