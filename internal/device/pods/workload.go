package pods

import (
	"regexp"
	"strings"
)

// workloadKey is the annotation, and the label, by which a user names a pod's workload.
const workloadKey = "gpu-exporter/workload"

// What controllers add to a name for each run.
const (
	minutesEnding = `-(29|[34][0-9])[0-9]{6}` // a CronJob's time
	randomEnding  = `-[bcdfghjklmnpqrstvwxz2456789]{5}`
)

// namingLabel is a label whose value may name a workload.
type namingLabel struct {
	key    string
	beside string         // if set, the pod must have this label too
	only   *regexp.Regexp // if set, the value must match
	ending *regexp.Regexp // if set, what matches is left off
}

// namingLabels are tried in order. The chart's admission policy names a sidecar's workload by the same list, in
// _policy-settings.tpl, so that the two can be joined. Tests hold them equal.
var namingLabels = []namingLabel{
	{key: workloadKey},
	{key: "ray.io/cluster", beside: "ray.io/serve", ending: atEnd(`(-raycluster)?` + randomEnding)},
	{key: "ray.io/cluster", ending: atEnd(`(` + minutesEnding + `|-raycluster)+` + randomEnding)},
	{key: "leaderworkerset.sigs.k8s.io/name"},
	{key: "jobset.sigs.k8s.io/jobset-name"},
	{key: "training.kubeflow.org/job-name"},
	{key: "volcano.sh/job-name"},
	{key: "batch.kubernetes.io/job-name", only: atEnd(minutesEnding), ending: atEnd(minutesEnding)},
	{key: "app.kubernetes.io/name"},
	{key: "app"},
	{key: "batch.kubernetes.io/job-name"},
}

func atEnd(pattern string) *regexp.Regexp { return regexp.MustCompile(pattern + "$") }

// workloadOf returns the name of a pod's workload, or "" if nothing names it.
func workloadOf(labels, annotations map[string]string) string {
	if name := annotations[workloadKey]; name != "" {
		return name
	}
	for _, label := range namingLabels {
		if !label.appliesTo(labels) {
			continue
		}
		name := labels[label.key]
		if label.ending == nil {
			return name
		}
		return strings.TrimSuffix(name, label.ending.FindString(name))
	}
	return ""
}

func (n namingLabel) appliesTo(labels map[string]string) bool {
	if _, found := labels[n.beside]; n.beside != "" && !found {
		return false
	}
	value := labels[n.key]
	return value != "" && (n.only == nil || n.only.MatchString(value))
}
