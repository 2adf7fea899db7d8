package dcgm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// labels are sorted by name.
type labels []*dto.LabelPair

// with returns a copy with more labels, given as names and values in turn. It leaves out those with no value.
func (l labels) with(pairs ...string) labels {
	l = slices.Clone(l)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			l = append(l, &dto.LabelPair{Name: &pairs[i], Value: &pairs[i+1]})
		}
	}
	slices.SortFunc(l, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return l
}

// labels returns those that all of a subject's series have.
func (c *Collector) labels(s subject) labels {
	g := s.gpu
	index := strconv.Itoa(g.Index)
	model := g.Facts[device.FactName]
	if c.options.DashedModel {
		model = strings.Join(strings.Fields(model), "-")
	}
	pairs := []string{
		"gpu", index,
		"pci_bus_id", g.Facts[device.FactBusID],
		"device", "nvidia" + index,
		"modelName", model,
		// This label changed its case in dcgm-exporter 4.8.3, and dashboards use either.
		"Hostname", c.options.Hostname,
		"hostname", c.options.Hostname,
		"hpc_job", s.user.Job,
	}

	u := s.user
	if c.options.OldLabels {
		pairs = append(pairs, "uuid", g.UUID, "pod_name", u.Pod, "pod_namespace", u.Namespace, "container_name", u.Container)
	} else {
		pairs = append(pairs, "UUID", g.UUID, "pod", u.Pod, "namespace", u.Namespace, "container", u.Container)
	}
	if s.part.UUID != g.UUID {
		pairs = append(pairs, "GPU_I_PROFILE", s.part.Profile, "GPU_I_ID", strconv.Itoa(s.part.Instance))
	}
	for _, f := range c.fields {
		if f.Type == labelType {
			pairs = append(pairs, f.Name, f.text(s))
		}
	}
	return labels{}.with(pairs...)
}
