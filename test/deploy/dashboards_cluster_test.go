//go:build cgo && linux

package deploy

import (
	"cmp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

// clusterSeries reads a file whose first lines describe it.
func clusterSeries(t *testing.T) []steadySeries {
	var all []steadySeries
	var labels string
	var ended time.Duration
	for line := range strings.Lines(testkit.ReadFile(t, "testdata/cluster-series.txt")) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			var ago string
			labels, ago, _ = strings.Cut(line[1:], "]")
			ended = testkit.Must(time.ParseDuration(cmp.Or(strings.TrimSpace(ago), "0")))(t)
		default:
			start, number, _ := strings.Cut(line, "} ")
			series := strings.Replace(start+","+labels+"}", "{,", "{", 1)
			all = append(all, steadySeries{series, testkit.Must(strconv.ParseFloat(number, 64))(t), ended})
		}
	}
	return all
}

type (
	choices = map[string]string
	shown   = map[string]float64
)

const (
	kernelsTable = "Kernels, in this range"
	ownersTable  = "Waste by owner, in this range"
	gpuLegend    = "GPU {{gpu}} {{slice}}"
)

// panelCase is what one query of a panel must show, by the values of some labels.
type panelCase struct {
	panel, query, labels string
	want                 shown
}

var clusterViews = []struct {
	dashboard string
	chosen    choices
	cases     []panelCase
}{
	{"fleet", nil, []panelCase{
		{"Down", "", "", shown{"": 1}},
		{"Busy", "", "", shown{"": 0.5}},
		{"XIDs in this range", "", "", shown{"": 3}},
		{"Unhealthy GPUs", "Needs", "instance gpu problem", shown{"node-a 1 lost": 40}},
		{"XIDs in this range, by GPU", "Times", "instance gpu xid", shown{"node-a 1 79": 3}},
		{ownersTable, "Idle GPU-hours", "namespace", shown{"nlp": 0.3 / 6, "search": 0.5 / 6}},
		{ownersTable, "Idle", "namespace", shown{"nlp": 0.3, "search": 1}},
		{ownersTable, "Idle energy", "namespace", shown{"nlp": 5}},
		{ownersTable, "Tensor use", "namespace", shown{"nlp": 0.4}},
		{"All GPUs", "Busy", "instance gpu", shown{"node-a 0": 0.7, "node-b 0": 0.3}},
		{"All GPUs", "Memory", "instance gpu", shown{"node-a 0": 0.25, "node-b 0": 0.5}},
	}},
	{"gpu", choices{"instance": "node-a", "gpu": "0"}, []panelCase{
		{"Device", "rows", "model driver", shown{"NVIDIA H100 580.82": 1}},
		{"Allocated to", "rows", "namespace pod", shown{"nlp llama-1": 1}},
	}},
	{"gpu", choices{"instance": "node-b", "gpu": "0"}, []panelCase{
		{"Memory", "used {{slice}}", "slice", shown{"MIG-11111111": 10e9, "MIG-22222222": 30e9}},
		{"Workloads that ran on it, in this range", "Busy for", "workload namespace pod instance",
			shown{"llama search llama-1 10.0.0.3:9400": 60}},
	}},
	// With no choice made, the pod is one that still runs.
	{"workload", nil, []panelCase{
		{"Step time", "a step {{of_rank}}", "of_rank", shown{"of rank 1": 0.25}},
		{"Idle time by reason", "{{reason}}", "reason", shown{"elsewhere": 0.25, "launching": 0.05}},
		{"Time by class", "{{class}}", "class", shown{"matrix_product": 0.7, "normalisation": 0.1, "unsplit": 0.2}},
		{kernelsTable, "Share", "kernel ran",
			shown{"gemm directly": 0.4, "softmax directly": 0.1, "gemm ≈ in graphs": 0.3, "whole as a graph": 0.2}},
		{kernelsTable, "Calls", "kernel ran", shown{"gemm directly": 66000, "softmax directly": 120000, "whole as a graph": 3000}},
		{kernelsTable, "Mean", "kernel ran", shown{"gemm directly": 0.004, "softmax directly": 0.0005, "whole as a graph": 0.04}},
		{kernelsTable, "rows", "kernel ran line", shown{"gemm directly model.py:20": 1, "gemm ≈ in graphs model.py:20": 1}},
		{"GPUs", "rows", "instance gpu", shown{"node-a 0": 1}},
		{"Utilisation", gpuLegend, "uuid", shown{"GPU-a0": 0.7}},
		{"Multiprocessors and tensor cores", gpuLegend + " tensor", "uuid", shown{"GPU-a0": 0.4}},
		{"Clocks held back", "{{reason}}", "reason", shown{"power": 1}},
		{"Ranks", "Idle", "place rank", shown{"llama-1 1": 0.3}},
	}},
	{"workload", choices{"namespace": "search"}, []panelCase{
		{"Utilisation", gpuLegend, "slice", shown{"MIG-11111111": 0.1}},
		{"Memory in use", gpuLegend, "slice", shown{"MIG-11111111": 10e9}},
		{"Power", "GPU {{gpu}}", "uuid", shown{"GPU-b0": 200}},
	}},
	{"health", nil, []panelCase{
		{"Memory, top 10", "{{exporter}}", "exporter", shown{"node-a": 30e6, "nlp/llama-1": 20e6}},
		{"Exporters that cannot be scraped", "rows", "exporter", shown{"search/walled-in": 0}},
	}},
}

func TestDashboardsOfACluster(t *testing.T) {
	source := backfill(t, clusterSeries(t))

	for _, view := range clusterViews {
		d := openChartDashboard(t, source, view.dashboard, view.chosen)
		for _, c := range view.cases {
			var labels []model.LabelName
			for name := range strings.FieldsSeq(c.labels) {
				labels = append(labels, model.LabelName(name))
			}
			got := d.lastValues(t, c.panel, c.query, labels...)
			testkit.Equal(t, c.panel+": "+c.query, got, c.want, cmpopts.EquateApprox(1e-9, 0))
		}
	}

	testkit.Equal(t, "the menu of exporters", openChartDashboard(t, source, "health", nil).Options["instance"],
		[]grafana.Option{{Text: "nlp/llama-1", Value: "10.0.0.2:9400"}, {Text: "node-a", Value: "node-a"}})
}
