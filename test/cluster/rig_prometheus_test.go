//go:build cgo && linux

package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/kube"
)

const (
	prometheusAddress = "127.0.0.1:9090"
	prometheusDir     = stateDir + "/prometheus"
	prometheusConfig  = prometheusDir + "/config.json"
)

func (c *cluster) startPrometheus(t *testing.T) {
	writeJSON(t, prometheusConfig, object{})
	c.start(t, exec.Command("prometheus",
		"--config.file="+prometheusConfig,
		"--storage.tsdb.path="+prometheusDir+"/data",
		"--web.listen-address="+prometheusAddress,
		"--web.enable-lifecycle",
	))
	c.await(t, "Prometheus", func() error { return callPrometheus(http.MethodGet, "/-/ready", nil) })
}

// reloadPrometheus gives Prometheus the PodMonitors and PrometheusRules that the cluster has now.
func (c *cluster) reloadPrometheus(t *testing.T) {
	t.Helper()
	var monitors struct{ Items []podMonitor }
	testkit.Check(t, c.Get(kube.MonitoringAPI+"podmonitors", &monitors))
	var jobs []object
	for _, monitor := range monitors.Items {
		jobs = append(jobs, testkit.Must(monitor.scrapeConfigs(c.Kubeconfig))(t)...)
	}

	var rules struct{ Items []struct{ Spec object } }
	testkit.Check(t, c.Get(kube.MonitoringAPI+"prometheusrules", &rules))
	var ruleFiles []string
	for i, rule := range rules.Items {
		path := fmt.Sprintf("%s/rules-%d.json", prometheusDir, i)
		writeJSON(t, path, rule.Spec)
		ruleFiles = append(ruleFiles, path)
	}

	writeJSON(t, prometheusConfig, object{
		"global":         object{"scrape_interval": "30s", "evaluation_interval": "5s"},
		"scrape_configs": jobs,
		"rule_files":     ruleFiles,
	})
	testkit.Check(t, callPrometheus(http.MethodPost, "/-/reload", nil))
}

// writeJSON writes a file for Prometheus, to which JSON is YAML.
func writeJSON(t *testing.T, path string, value any) {
	testkit.Check(t, writeFile(path, testkit.Must(json.Marshal(value))(t)))
}

// callPrometheus decodes the JSON at a path into answer, unless that is nil.
func callPrometheus(method, path string, answer any) error {
	request, err := http.NewRequest(method, "http://"+prometheusAddress+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return kube.Decode(response, answer)
}

// sample is one series in the result of a query.
type sample struct {
	Labels map[string]string
	Value  float64
}

// query runs an instant query whose result is a vector of floats.
func (c *cluster) query(t *testing.T, expression string) []sample {
	t.Helper()
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any // a time, and a number as text
			}
		}
	}
	testkit.Check(t, callPrometheus(http.MethodGet, "/api/v1/query?query="+url.QueryEscape(expression), &answer))

	var samples []sample
	for _, series := range answer.Data.Result {
		value := testkit.Must(strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64))(t)
		samples = append(samples, sample{Labels: series.Metric, Value: value})
	}
	return samples
}

// awaitSeries waits until a query has a result, and returns that.
func (c *cluster) awaitSeries(t *testing.T, expression string) []sample {
	t.Helper()
	var samples []sample
	c.await(t, expression, func() error {
		samples = c.query(t, expression)
		if len(samples) == 0 {
			return fmt.Errorf("it has no result, and up is %v", c.query(t, "up"))
		}
		return nil
	})
	return samples
}

// awaitValue waits until a query's result is one series with some value, and returns its labels.
func (c *cluster) awaitValue(t *testing.T, expression string, want float64) map[string]string {
	t.Helper()
	var samples []sample
	c.await(t, fmt.Sprintf("%s to be %g", expression, want), func() error {
		samples = c.query(t, expression)
		if len(samples) != 1 || samples[0].Value != want {
			return fmt.Errorf("it is %v, and up is %v", samples, c.query(t, "up"))
		}
		return nil
	})
	return samples[0].Labels
}
