package dcgm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// labels are sorted by name.
type labels []*dto.LabelPair

// with returns them with more labels, given as names and values in turn. It leaves out those with no value.
func (l labels) with(pairs ...string) labels {
	if len(pairs) == 0 {
		return l
	}
	l = slices.Clone(l)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			l = append(l, &dto.LabelPair{Name: &pairs[i], Value: &pairs[i+1]})
		}
	}
	slices.SortFunc(l, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return l
}

// labels returns those that all of a subject's series have for one allocation, which is zero for none.
func (c *Collector) labels(s *subject, a pods.Allocation) labels {
	pairs := slices.Concat(c.deviceLabels(s), c.userLabels(a), claimLabels(a.Claim))
	if c.options.PodLabels && a.Metadata != nil {
		pairs = c.addPodLabels(pairs, a.Metadata.Labels)
	}
	return labels{}.with(pairs...)
}

func (c *Collector) deviceLabels(s *subject) []string {
	g := s.gpu
	index := strconv.Itoa(g.Index)
	model := g.Facts[device.FactName]
	if c.options.DashedModel {
		model = strings.Join(strings.Fields(model), "-")
	}
	var profile, instance string
	if s.isInstance() {
		profile = s.part.GPUInstanceProfile()
		instance = strconv.Itoa(s.part.Instance)
	}

	pairs := []string{
		"gpu", index,
		c.oldOrNew("uuid", "UUID"), g.UUID,
		"pci_bus_id", g.Facts[device.FactBusID],
		"device", "nvidia" + index,
		"modelName", model,
		"GPU_I_PROFILE", profile,
		"GPU_I_ID", instance,
		// This label changed its case in dcgm-exporter 4.8.3, and dashboards use either.
		"Hostname", c.options.Hostname,
		"hostname", c.options.Hostname,
	}
	for _, f := range c.fields {
		if f.Type == labelType {
			pairs = append(pairs, f.Name, f.text(s))
		}
	}
	return pairs
}

func (c *Collector) userLabels(a pods.Allocation) []string {
	var uid, share string
	if c.options.PodUID && a.Metadata != nil {
		uid = a.Metadata.UID
	}
	if c.options.RepeatForPods {
		share = text.Label(shareOf(a))
	}
	return []string{
		c.oldOrNew("pod_name", "pod"), a.Pod,
		c.oldOrNew("pod_namespace", "namespace"), a.Namespace,
		c.oldOrNew("container_name", "container"), a.Container,
		"pod_uid", uid,
		"vgpu", share,
		"hpc_job", a.Job,
	}
}

func (c *Collector) oldOrNew(oldName, newName string) string {
	if c.options.OldLabels {
		return oldName
	}
	return newName
}

func claimLabels(claim *pods.Claim) []string {
	claim = cmp.Or(claim, &pods.Claim{})
	return []string{
		"dra_claim_name", claim.Name,
		"dra_claim_namespace", claim.Namespace,
		"dra_driver_name", claim.Driver,
		"dra_pool_name", claim.Pool,
		"dra_device_name", claim.Device,
		"dra_mig_profile", claim.MIG.Profile,
		"dra_mig_device_uuid", claim.MIG.UUID,
	}
}
