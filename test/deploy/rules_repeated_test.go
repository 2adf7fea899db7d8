//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// series is one of a recording's. Each of its labels follows a comma, and the workload is not among them.
type series struct {
	name   string
	labels string
}

// recorded has the last values of a recording's series.
type recorded struct {
	counters map[series]float64
	gauges   map[series]float64
}

func readRecorded(t *testing.T, exporter *e2e.Exporter) map[string]recorded {
	byWorkload := map[string]recorded{}
	for _, family := range testkit.Must(scrape.Fetch(t.Context(), exporter.URL()))(t) {
		for _, m := range family.GetMetric() {
			workload, s := splitWorkload(family, m)
			if byWorkload[workload].counters == nil {
				byWorkload[workload] = recorded{counters: map[series]float64{}, gauges: map[series]float64{}}
			}
			if m.Counter != nil {
				byWorkload[workload].counters[s] = m.GetCounter().GetValue()
			}
			if m.Gauge != nil {
				byWorkload[workload].gauges[s] = m.GetGauge().GetValue()
			}
		}
	}
	return byWorkload
}

func splitWorkload(family *dto.MetricFamily, m *dto.Metric) (workload string, s series) {
	s.name = family.GetName()
	for _, label := range m.GetLabel() {
		if label.GetName() == "workload" {
			workload = label.GetValue()
		} else if label.GetValue() != "" {
			s.labels += fmt.Sprintf(", %s=%q", label.GetName(), label.GetValue())
		}
	}
	return workload, s
}

// gains returns what each counter gains in a minute of work.
func (r recorded) gains() map[series]float64 {
	var length float64
	for s, active := range r.counters {
		if s.name == "gpu_workload_active_seconds_total" {
			quiet := r.counters[series{name: "gpu_workload_quiet_seconds_total", labels: s.labels}]
			length = max(length, active-quiet)
		}
	}
	gains := map[series]float64{}
	for s, value := range r.counters {
		gains[s] = value * 60 / length
	}
	return gains
}

// repeated returns 160 minutes of values, as promtool takes them. For the last 30 they are of the second recording.
func repeated(first, second recorded) map[series]string {
	before := first.gains()
	after := second.gains()
	counters := maps.Clone(before)
	maps.Copy(counters, after)

	values := map[series]string{}
	for s := range counters {
		values[s] = fmt.Sprintf("0+%fx129 %f+%fx30", before[s], 130*before[s], after[s])
	}
	for s, value := range first.gauges {
		values[s] = fmt.Sprintf("%fx160", value)
	}
	return values
}

// leftHanging returns 160 minutes of values in which a recording stays as it ended, while its waits grow.
func leftHanging(r recorded) map[series]string {
	isWait := regexp.MustCompile(`^gpu_workload_(stall|unfinished|since_launch)_seconds$`).MatchString
	values := map[series]string{}
	for s, value := range r.gauges {
		values[s] = fmt.Sprintf("%fx160", value)
		if isWait(s.name) && value > 0 {
			values[s] = fmt.Sprintf("%f+60x160", value)
		}
	}
	return values
}

// checkRepeated has promtool try the default rules on hours of the recordings' series.
//
// Two ranks of these recordings take turns on one GPU. In nothing-eager and nothing-graph, whose steps are only a few
// turns long, one really waits longer by a quarter of the time. So only nothing-ddp stands for healthy ranks.
func checkRepeated(t *testing.T, exporter *e2e.Exporter, names []string) {
	const turning = "healthy, then starved"
	isSteady := regexp.MustCompile(`^(nothing-ddp|late|slow|healthy|starved|item|decoding|flax|experts|offloaded)-`)
	all := readRecorded(t, exporter)
	workloads := map[string]map[series]string{turning: repeated(all["healthy-light"], all["starved-light"])}
	for _, name := range names {
		if isSteady.MatchString(name) {
			workloads[name] = repeated(all[name], all[name])
		} else if strings.HasPrefix(name, "hang-") {
			workloads[name] = leftHanging(all[name])
		}
	}

	checkFiringAtTheEnd(t, workloads, alertsOf(append(names, turning), map[string]string{
		"^late-|^slow-(ddp|eager|after|graph-exact)": `alertname="GPUStraggler", rank="1"`,

		"^hang-":    `alertname="GPUHang", rank="1"`,
		"^starved-": `alertname="GPUStarved"`,
		turning:     `alertname="GPUStepsSlower"`,
	}))
}

func checkFiringAtTheEnd(t *testing.T, workloads map[string]map[series]string, alerts []string) {
	type object = map[string]any
	rules := testkit.ReadFile(t, rulesFile)
	var input []object
	for workload, all := range workloads {
		for s, values := range all {
			if strings.Contains(rules, s.name) {
				name := fmt.Sprintf("%s{workload=%q%s}", s.name, workload, s.labels)
				input = append(input, object{"series": name, "values": values})
			}
		}
	}

	var samples []object
	for _, labels := range alerts {
		samples = append(samples, object{"labels": labels, "value": 1})
	}
	const firing = `count by (workload, alertname, rank) (ALERTS{alertstate="firing"})`
	checks := []object{{"expr": firing, "eval_time": "160m", "exp_samples": samples}}
	tests := []object{{"interval": "1m", "input_series": input, "promql_expr_test": checks}}
	file := object{"rule_files": []string{rulesFile}, "evaluation_interval": "4m", "tests": tests}
	content := testkit.Must(json.Marshal(file))(t)
	runTool(t, "promtool", "test", "rules", testkit.File(t, "cases.json", string(content)))
}
