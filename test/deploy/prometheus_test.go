//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const prometheusConfig = `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - job_name: gpu-exporter
    honor_labels: true
    scrape_native_histograms: %t
    static_configs: [{targets: ["%s"]}]
`

// prometheus is a real server, which scrapes a workload and a node and evaluates the chart's rules.
type prometheus struct {
	url              string
	nativeHistograms bool
	variables        *strings.Replacer // fills in the variables of DCGM's dashboard, as Grafana would
}

func startPrometheus(t *testing.T, nativeHistograms bool, targets ...string) prometheus {
	return startPrometheusWith(t, rulesFile, nativeHistograms, targets...)
}

func startPrometheusWith(t *testing.T, rules string, nativeHistograms bool, targets ...string) prometheus {
	config := fmt.Sprintf(prometheusConfig, rules, nativeHistograms, strings.Join(targets, `", "`))
	address, _ := testkit.StartPrometheus(t, t.TempDir(), testkit.File(t, "config.yaml", config))

	variables := strings.NewReplacer("$instance", ".*", "$gpu", "0")
	return prometheus{url: address, nativeHistograms: nativeHistograms, variables: variables}
}

// values returns those of a query's series. It fails the test on a query that is not valid.
func (p prometheus) values(t *testing.T, query string) []any {
	response := testkit.Must(http.PostForm(p.url+"/api/v1/query", url.Values{"query": {query}}))(t)
	defer func() { _ = response.Body.Close() }()

	var answer struct {
		Error string
		Data  struct {
			Result []struct {
				Value [2]any // the time, and the value as a string
			}
		}
	}
	_ = json.NewDecoder(response.Body).Decode(&answer) // a server that is starting answers in plain text
	if answer.Error != "" {
		t.Fatalf("%s: %s", query, answer.Error)
	}

	var values []any
	for _, series := range answer.Data.Result {
		values = append(values, series.Value[1])
	}
	return values
}

// countSeries returns how many the queries give, leaving out those that are not numbers.
func (p prometheus) countSeries(t *testing.T, queries ...string) int {
	count := 0
	for _, query := range queries {
		for _, value := range p.values(t, p.variables.Replace(query)) {
			if value != "NaN" {
				count++
			}
		}
	}
	return count
}

// await waits until one of the queries gives a series.
func (p prometheus) await(t *testing.T, what string, queries ...string) {
	testkit.Eventually(t, what, func() bool { return p.countSeries(t, queries...) > 0 })
}

func checkRules(t *testing.T, p prometheus) {
	for _, alert := range []string{"GPUKernelError", "GPUValueNotFinite", "GPURecordsDropped"} {
		p.await(t, alert, `ALERTS{alertstate="firing", alertname="`+alert+`"}`)
	}
	p.await(t, "a program's XID", `ALERTS{alertname="GPUXID", xid="31", severity="info"}`)
	p.await(t, "a GPU's own XID", `ALERTS{alertname="GPUDegraded", gpu="0"} unless on () ALERTS{xid="94"}`)
	testkit.Equal(t, "an alert names the solver's NaN", p.countSeries(t, `ALERTS{name="residual"}`) > 0, true)
	p.checkNoRuleFailed(t)
}

func (p prometheus) checkNoRuleFailed(t *testing.T) {
	own := totals.New(testkit.Must(scrape.Fetch(t.Context(), p.url+"/metrics"))(t))
	testkit.Equal(t, "rules that failed", own.By("prometheus_rule_evaluation_failures_total"), map[string]float64{"": 0})
}

func TestDashboardsAndRulesOnARealPrometheus(t *testing.T) {
	testkit.Program(t, "prometheus")
	node := serveNode(t)
	targets := append(serveIncidents(t), serveWorkload(t), node)

	for _, native := range []bool{true, false} {
		t.Run(fmt.Sprint("native=", native), func(t *testing.T) {
			t.Parallel()
			p := startPrometheus(t, native, targets...)
			for _, d := range chartDashboards(t) {
				checkDashboard(t, p, d)
			}
			checkIncidents(t, p)
			checkRules(t, p)

			t.Run("dcgm-exporter's dashboard, from the Samples", func(t *testing.T) {
				checkDCGMDashboard(t, p, testkit.Samples(t, "dcgm-exporter-12239.json")[0])
			})
		})
	}
}
