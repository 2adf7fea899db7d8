//go:build cgo && linux

package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// This file turns PodMonitors into scrape configs, as generatePodMonitorConfig does in the Prometheus Operator's
// pkg/prometheus/promcfg.go. A field that the types here lack is an error, so that none is ignored.

const podMeta = "__meta_kubernetes_pod_"

// object is a JSON object.
type object = map[string]any

type podMonitor struct {
	Metadata struct{ Name, Namespace string }
	Spec     json.RawMessage
}

type podMonitorSpec struct {
	Selector struct {
		MatchLabels      map[string]string
		MatchExpressions []labelRequirement
	}
	NamespaceSelector struct {
		Any        bool
		MatchNames []string
	}
	PodMetricsEndpoints    []podMetricsEndpoint
	PodTargetLabels        []string
	SampleLimit            int
	ScrapeNativeHistograms bool
}

type labelRequirement struct {
	Key      string
	Operator string
	Values   []string
}

type podMetricsEndpoint struct {
	Port              string
	PortNumber        int
	Path              string
	Params            map[string][]string
	Interval          string
	ScrapeTimeout     string
	HonorLabels       bool
	FilterRunning     *bool
	Relabelings       []relabeling
	MetricRelabelings []relabeling
}

// relabeling has the Operator's names for its fields.
type relabeling struct {
	Action       string
	SourceLabels []string
	Separator    *string
	Regex        string
	Modulus      int
	TargetLabel  string
	Replacement  *string
}

func (m podMonitor) scrapeConfigs(kubeconfig string) ([]object, error) {
	name := m.Metadata.Namespace + "/" + m.Metadata.Name
	var spec podMonitorSpec
	decoder := json.NewDecoder(bytes.NewReader(m.Spec))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&spec); err != nil {
		return nil, fmt.Errorf("cannot translate PodMonitor %s: %w", name, err)
	}

	discovery := object{"role": "pod", "kubeconfig_file": kubeconfig}
	switch {
	case spec.NamespaceSelector.Any:
	case len(spec.NamespaceSelector.MatchNames) > 0:
		discovery["namespaces"] = object{"names": spec.NamespaceSelector.MatchNames}
	default:
		discovery["namespaces"] = object{"names": []string{m.Metadata.Namespace}}
	}

	var configs []object
	for i, endpoint := range spec.PodMetricsEndpoints {
		relabelings := slices.Concat(spec.filters(endpoint), spec.targetLabels(name, endpoint), endpoint.Relabelings)
		config := object{
			"job_name":                 fmt.Sprintf("podMonitor/%s/%d", name, i),
			"kubernetes_sd_configs":    []object{discovery},
			"honor_labels":             endpoint.HonorLabels,
			"params":                   endpoint.Params,
			"sample_limit":             spec.SampleLimit,
			"scrape_native_histograms": spec.ScrapeNativeHistograms,
			"relabel_configs":          relabelConfigs(relabelings),
			"metric_relabel_configs":   relabelConfigs(endpoint.MetricRelabelings),
		}
		setUnlessZero(config, "metrics_path", endpoint.Path)
		setUnlessZero(config, "scrape_interval", endpoint.Interval)
		setUnlessZero(config, "scrape_timeout", endpoint.ScrapeTimeout)
		configs = append(configs, config)
	}
	return configs, nil
}

// filters returns the relabelings that choose an endpoint's targets.
func (s podMonitorSpec) filters(endpoint podMetricsEndpoint) []relabeling {
	var all []relabeling
	if endpoint.FilterRunning == nil || *endpoint.FilterRunning {
		all = append(all, filter("drop", "(Failed|Succeeded)", podMeta+"phase"))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Selector.MatchLabels)) {
		all = append(all, labelRequirement{Key: key, Operator: "In", Values: []string{s.Selector.MatchLabels[key]}}.filter())
	}
	for _, requirement := range s.Selector.MatchExpressions {
		all = append(all, requirement.filter())
	}
	switch {
	case endpoint.Port != "":
		all = append(all, filter("keep", endpoint.Port, podMeta+"container_port_name"))
	case endpoint.PortNumber != 0:
		all = append(all, filter("keep", fmt.Sprint(endpoint.PortNumber), podMeta+"container_port_number"))
	}
	return all
}

func (r labelRequirement) filter() relabeling {
	value := podMeta + "label_" + labelName(r.Key)
	present := podMeta + "labelpresent_" + labelName(r.Key)
	oneOfValues := "(" + strings.Join(r.Values, "|") + ");true"
	switch r.Operator {
	case "In":
		return filter("keep", oneOfValues, value, present)
	case "NotIn":
		return filter("drop", oneOfValues, value, present)
	case "Exists":
		return filter("keep", "true", present)
	case "DoesNotExist":
		return filter("drop", "true", present)
	}
	return relabeling{Action: r.Operator} // which Prometheus refuses
}

func filter(action, regex string, sources ...string) relabeling {
	return relabeling{Action: action, Regex: regex, SourceLabels: sources}
}

// targetLabels returns the relabelings that give a target the Operator's labels.
func (s podMonitorSpec) targetLabels(job string, endpoint podMetricsEndpoint) []relabeling {
	all := []relabeling{
		{TargetLabel: "__tmp_prometheus_job_name", SourceLabels: []string{"job"}},
		{TargetLabel: "namespace", SourceLabels: []string{"__meta_kubernetes_namespace"}},
		{TargetLabel: "container", SourceLabels: []string{podMeta + "container_name"}},
		{TargetLabel: "pod", SourceLabels: []string{podMeta + "name"}},
	}
	for _, key := range s.PodTargetLabels {
		name := labelName(key)
		all = append(all, relabeling{TargetLabel: name, SourceLabels: []string{podMeta + "label_" + name}, Regex: "(.+)"})
	}
	all = append(all, relabeling{TargetLabel: "job", Replacement: &job})
	if endpoint.Port != "" {
		all = append(all, relabeling{TargetLabel: "endpoint", Replacement: &endpoint.Port})
	}
	return all
}

// labelName returns Prometheus's name for a Kubernetes label.
func labelName(key string) string { return regexp.MustCompile(`\W`).ReplaceAllString(key, "_") }

// relabelConfigs gives relabelings Prometheus's names for their fields.
func relabelConfigs(relabelings []relabeling) []object {
	var configs []object
	for _, r := range relabelings {
		config := object{}
		if len(r.SourceLabels) > 0 {
			config["source_labels"] = r.SourceLabels
		}
		setUnlessZero(config, "action", strings.ToLower(r.Action))
		setUnlessZero(config, "separator", r.Separator)
		setUnlessZero(config, "regex", r.Regex)
		setUnlessZero(config, "modulus", r.Modulus)
		setUnlessZero(config, "target_label", r.TargetLabel)
		setUnlessZero(config, "replacement", r.Replacement)
		configs = append(configs, config)
	}
	return configs
}

func setUnlessZero[T comparable](config object, key string, value T) {
	var zero T
	if value != zero {
		config[key] = value
	}
}
