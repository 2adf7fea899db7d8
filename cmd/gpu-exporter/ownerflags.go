package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

// ownerFlags say how to find out who uses each GPU.
type ownerFlags struct {
	kubernetes bool
	kubelet    pods.Kubelet
	dra        bool
	metadata   bool
	jobsDir    string
	waste      wasteFlags
}

func (d *ownerFlags) define(cmd *kingpin.CmdClause) {
	cmd.Flag("kubernetes", "Ask the kubelet which pods have which GPUs.").
		Short('k').Envar("DCGM_EXPORTER_KUBERNETES").BoolVar(&d.kubernetes)
	cmd.Flag("pod-resources-kubelet-socket", "The kubelet's socket.").Envar("DCGM_POD_RESOURCES_KUBELET_SOCKET").
		Default("/var/lib/kubelet/pod-resources/kubelet.sock").StringVar(&d.kubelet.Socket)
	cmd.Flag("nvidia-resource-names", "Further resource names that stand for GPUs, separated by commas.").
		Envar("NVIDIA_RESOURCE_NAMES").PlaceHolder("NAMES").StringsVar(&d.kubelet.Resources)
	cmd.Flag("kubernetes-enable-dra", "Look the devices of DRA claims up in this node's ResourceSlices.").
		Envar("KUBERNETES_ENABLE_DRA").BoolVar(&d.dra)
	cmd.Flag("kubernetes.pod-metadata", "Ask the API server for this node's pods, to name their workloads.").
		BoolVar(&d.metadata)
	cmd.Flag("hpc-job-mapping-dir", "A folder of files that name each GPU's jobs.").
		Envar("DCGM_HPC_JOB_MAPPING_DIR").PlaceHolder("DIR").StringVar(&d.jobsDir)
	d.waste.define(cmd)
}

// apply is told whether dcgm-exporter's labels need the metadata of pods. As there, they go unused without a kubelet.
func (d *ownerFlags) apply(o *pipeline.DeviceOptions, dcgmNeedsMetadata bool) error {
	metadata := d.metadata || d.waste.needsPodMetadata()
	if metadata && !d.kubernetes {
		return errors.New("--kubernetes.pod-metadata and --waste.pod-labels need --kubernetes")
	}

	var err error
	o.Allocations, err = d.allocationSources()
	if err != nil {
		return err
	}
	if d.kubernetes && (metadata || dcgmNeedsMetadata) {
		addMetadata(o.Allocations)
	}
	o.Waste, err = d.waste.options()
	return err
}

// splitAtCommas returns the items of a flag that may be repeated, without spaces around them or empty ones.
func splitAtCommas(values []string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(values, ","), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (d *ownerFlags) allocationSources() (map[string]pods.Source, error) {
	sources := map[string]pods.Source{}
	if d.jobsDir != "" {
		sources["jobs"] = pods.Jobs(d.jobsDir).List
	}
	if !d.kubernetes {
		return sources, nil
	}

	kubelet := d.kubelet
	kubelet.Resources = splitAtCommas(kubelet.Resources)
	var err error
	if d.dra {
		kubelet.Slices = &pods.Slices{}
		kubelet.Slices.API, err = pods.InCluster(os.Getenv("NODE_NAME"))
	}
	hostname, _ := os.Hostname() // a pod's name, unless it is on the host's network
	sources["kubelet"] = pods.WithoutClaimsOf(cmp.Or(os.Getenv("POD_NAME"), hostname), kubelet.List)
	return sources, err
}

// addMetadata has the API server describe the kubelet's pods. If it cannot be asked, the allocations go on without.
func addMetadata(sources map[string]pods.Source) {
	api, err := pods.InCluster(os.Getenv("NODE_NAME"))
	if err != nil {
		sources[pods.MetadataSource] = func(context.Context) ([]pods.Allocation, error) { return nil, err }
		return
	}
	describer := pods.NewDescriber(api, sources["kubelet"])
	sources["kubelet"] = describer.List
	sources[pods.MetadataSource] = describer.Status
}
