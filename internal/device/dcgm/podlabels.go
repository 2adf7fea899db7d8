package dcgm

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// reservedLabels are those of single fields, and the two by which Prometheus knows a target.
var reservedLabels = []string{
	errorCodeLabel, errorMessageLabel, xidLabel, windowLabel, clockEventLabel, "job", "instance",
}

// addPodLabels appends a pod's own labels to some names and values. None takes the place of another label.
func (c *Collector) addPodLabels(pairs []string, podLabels map[string]string) []string {
	taken := map[string]bool{}
	for i := 0; i < len(pairs); i += 2 {
		taken[pairs[i]] = true
	}
	for _, name := range reservedLabels {
		taken[name] = true
	}

	for _, key := range slices.Sorted(maps.Keys(podLabels)) {
		if c.allowsPodLabel(key) {
			name := podLabelName(key, taken)
			taken[name] = true
			pairs = append(pairs, name, podLabels[key])
		}
	}
	return pairs
}

func (c *Collector) allowsPodLabel(key string) bool {
	allowed := c.options.PodLabelKeys
	return len(allowed) == 0 || slices.ContainsFunc(allowed, func(r *regexp.Regexp) bool { return r.MatchString(key) })
}

var startsWithLetter = regexp.MustCompile(`^[a-zA-Z]`)

// podLabelName returns dcgm-exporter's name for a key: app_kubernetes_io_name, or pod_label_gpu if gpu is taken.
func podLabelName(key string, taken map[string]bool) string {
	name := text.LabelName(key)
	if !taken[name] && startsWithLetter.MatchString(name) {
		return name
	}

	prefixed := "pod_label_" + name
	name = prefixed
	for n := 1; taken[name]; n++ {
		name = prefixed + "_conflict" + strconv.Itoa(n)
	}
	return name
}
