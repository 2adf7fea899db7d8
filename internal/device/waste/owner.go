package waste

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// owner is whom time and energy are counted for. The zero value is nobody.
type owner struct {
	namespace, workload, job string
	podLabels                string // the values of the chosen labels, joined by separator; "" if they are not known
}

// separator is in no text that is fit for labels.
const separator = "\x00"

var (
	nobody = owner{}
	// unseen stands for processes that have used a GPU, and that the driver does not show.
	unseen = owner{workload: device.UnknownWorkload}
)

func ownerOfProcesses(o pods.Owner) owner {
	return owner{namespace: o.Namespace, workload: o.Workload, job: o.Job}
}

// PodLabels are the labels of pods that the counters carry. The zero value has none.
type PodLabels struct {
	keys  []string // in Kubernetes
	names []string // in Prometheus
}

// ChoosePodLabels takes keys such as "example.com/team", which becomes label_example_com_team.
// It refuses two keys that would get one name.
func ChoosePodLabels(keys []string) (PodLabels, error) {
	var chosen PodLabels
	for _, key := range keys {
		key = strings.TrimSpace(key)
		if key == "" || slices.Contains(chosen.keys, key) {
			continue
		}
		name := "label_" + text.LabelName(key)
		if i := slices.Index(chosen.names, name); i >= 0 {
			return PodLabels{}, fmt.Errorf("the pod labels %q and %q would both be called %s", chosen.keys[i], key, name)
		}
		chosen.keys = append(chosen.keys, key)
		chosen.names = append(chosen.names, name)
	}
	return chosen, nil
}

// ownerOf returns the owner of an allocation. Only metadata gives a workload: a pod's name is no sure sign.
func (p PodLabels) ownerOf(a pods.Allocation) owner {
	o := owner{namespace: a.Namespace, job: a.Job}
	if a.Metadata == nil {
		return o
	}

	o.workload = a.Metadata.Workload
	values := make([]string, len(p.keys))
	for i, key := range p.keys {
		values[i] = a.Metadata.Labels[key]
	}
	o.podLabels = joinValues(values)
	return o
}

// joinValues leaves off empty values at the end, so that owners whose series look the same are the same.
func joinValues(values []string) string {
	return strings.TrimRight(strings.Join(values, separator), separator)
}

// other returns the owner that stands for all those past the cap.
func (p PodLabels) other() owner {
	values := slices.Repeat([]string{gpulog.Other}, len(p.keys))
	return owner{namespace: gpulog.Other, workload: gpulog.Other, job: gpulog.Other, podLabels: joinValues(values)}
}

// labelNames returns the labels of an owner's series.
func (p PodLabels) labelNames() []string {
	return append([]string{"state", "namespace", "workload", "hpc_job"}, p.names...)
}

// labelValues returns the values of labelNames.
func (p PodLabels) labelValues(s state, o owner) []string {
	chosen := make([]string, len(p.names))
	copy(chosen, strings.Split(o.podLabels, separator))
	return append([]string{string(s), o.namespace, o.workload, o.job}, chosen...)
}
