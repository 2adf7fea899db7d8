package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

const minDeviceInterval = 200 * time.Millisecond

// deviceFlags say how to read the GPUs, and how to find out who uses each.
type deviceFlags struct {
	enabled   bool
	interval  time.Duration
	kernelLog string
	library   string
	forNode   bool

	// The rest are dcgm-exporter's, or take its place. Only a node's exporter has them.
	variables     []string // of its flags
	defaultFields bool
	countersFile  string
	intervalMS    uint32
	labels        dcgm.Options
	noHostname    bool
	xidWindowMS   uint32
	kubernetes    bool
	kubelet       pods.Kubelet
	dra           bool
	jobsDir       string
}

func (d *deviceFlags) define(cmd *kingpin.CmdClause) {
	if !nvml.Available {
		cmd.Flag("device", "Read the GPUs, which this build cannot.").Default("true").BoolVar(&d.enabled)
		return
	}
	cmd.Flag("device", "Read the GPUs through NVML; --no-device does not.").Default("true").BoolVar(&d.enabled)
	interval := cmd.Flag("device.interval", "How often to read the GPUs.").Default("5s")
	durationVar(interval, &d.interval, minDeviceInterval)
	cmd.Flag("device.kernel-log",
		"Take XIDs from the kernel's log, /dev/kmsg, which names their processes and has some that NVML does not report.").
		PlaceHolder("FILE").StringVar(&d.kernelLog)
}

// defineForNode also adds the flags of a node's exporter. Most are dcgm-exporter's, with its variables.
func (d *deviceFlags) defineForNode(cmd *kingpin.CmdClause) {
	d.define(cmd)
	d.forNode = true
	if !nvml.Available {
		return
	}
	cmd.Flag("device.library", "The path of libnvidia-ml.so.1, which may appear later. By default the loader finds it.").
		PlaceHolder("FILE").StringVar(&d.library)
	cmd.Flag("dcgm", "Also serve dcgm-exporter's default fields.").BoolVar(&d.defaultFields)
	cmd.Flag("collectors", "Also serve the fields of a dcgm-exporter counters file.").
		Short('f').Envar("DCGM_EXPORTER_COLLECTORS").PlaceHolder("FILE").StringVar(&d.countersFile)
	cmd.Flag("collect-interval", "dcgm-exporter's name for --device.interval, in milliseconds.").
		Short('c').Envar("DCGM_EXPORTER_INTERVAL").PlaceHolder("MS").Uint32Var(&d.intervalMS)
	d.defineAttribution(cmd)
	d.defineLabels(cmd)

	d.variables = []string{logFormatVariable, debugVariable}
	for _, f := range cmd.Model().Flags {
		d.variables = append(d.variables, f.Envar)
	}
}

func (d *deviceFlags) defineAttribution(cmd *kingpin.CmdClause) {
	cmd.Flag("kubernetes", "Ask the kubelet which pods have which GPUs.").
		Short('k').Envar("DCGM_EXPORTER_KUBERNETES").BoolVar(&d.kubernetes)
	cmd.Flag("pod-resources-kubelet-socket", "The kubelet's socket.").Envar("DCGM_POD_RESOURCES_KUBELET_SOCKET").
		Default("/var/lib/kubelet/pod-resources/kubelet.sock").StringVar(&d.kubelet.Socket)
	cmd.Flag("nvidia-resource-names", "Further resource names that stand for GPUs, separated by commas.").
		Envar("NVIDIA_RESOURCE_NAMES").PlaceHolder("NAMES").StringsVar(&d.kubelet.Resources)
	cmd.Flag("kubernetes-enable-dra", "Look the devices of DRA claims up in this node's ResourceSlices.").
		Envar("KUBERNETES_ENABLE_DRA").BoolVar(&d.dra)
	cmd.Flag("kubernetes-virtual-gpus", "Repeat a shared GPU's DCGM series for each pod.").
		Envar("KUBERNETES_VIRTUAL_GPUS").BoolVar(&d.labels.RepeatForPods)
	// This one changes nothing: both kinds of id are always understood.
	cmd.Flag("kubernetes-gpu-id-type", "").Envar("DCGM_EXPORTER_KUBERNETES_GPU_ID_TYPE").Hidden().String()
	cmd.Flag("hpc-job-mapping-dir", "A folder of files that name each GPU's jobs.").
		Envar("DCGM_HPC_JOB_MAPPING_DIR").PlaceHolder("DIR").StringVar(&d.jobsDir)
}

func (d *deviceFlags) defineLabels(cmd *kingpin.CmdClause) {
	cmd.Flag("no-hostname", "Leave the host out of DCGM series.").
		Short('n').Envar("DCGM_EXPORTER_NO_HOSTNAME").BoolVar(&d.noHostname)
	cmd.Flag("use-old-namespace", "Use dcgm-exporter 1.x's label names.").
		Short('o').Envar("DCGM_EXPORTER_USE_OLD_NAMESPACE").BoolVar(&d.labels.OldLabels)
	cmd.Flag("replace-blanks-in-model-name", "Write modelName with dashes.").
		Envar("DCGM_EXPORTER_REPLACE_BLANKS_IN_MODEL_NAME").BoolVar(&d.labels.DashedModel)
	cmd.Flag("xid-count-window-size", "How long an XID stays in the DCGM series, in milliseconds.").
		Short('x').Envar("DCGM_EXPORTER_XID_COUNT_WINDOW_SIZE").Default("300000").Uint32Var(&d.xidWindowMS)
}

// start has a pipeline watch the GPUs until ctx ends. It returns nil if they are not to be read.
func (d *deviceFlags) start(ctx context.Context, p *pipeline.Pipeline, log *slog.Logger) (*pipeline.Devices, error) {
	if !d.enabled {
		return nil, nil
	}
	if !nvml.Available {
		log.Info("No device metrics in this build: build on Linux with CGO_ENABLED=1")
		return nil, nil
	}

	fields, fieldsErr := d.dcgmFields(log)
	sources, sourcesErr := d.allocationSources()
	if err := errors.Join(fieldsErr, sourcesErr); err != nil {
		return nil, err
	}
	if len(fields.Skipped) > 0 {
		log.Warn("NVML cannot supply these fields, so they are skipped", "fields", strings.Join(fields.Skipped, " "))
	}

	if d.intervalMS != 0 {
		d.interval = max(time.Duration(d.intervalMS)*time.Millisecond, minDeviceInterval)
	}
	d.labels.XIDWindow = time.Duration(d.xidWindowMS) * time.Millisecond
	if !d.noHostname {
		d.labels.Hostname = dcgm.Hostname()
	}
	return p.WatchDevices(ctx, pipeline.DeviceOptions{
		Backend:     d.backend(fields, log),
		Interval:    d.interval,
		Allocations: sources,
		DCGMFields:  fields,
		DCGMLabels:  d.labels,
		OneJob:      !d.forNode,
	}), nil
}

// backend returns nil in a build without NVML.
func (d *deviceFlags) backend(fields dcgm.Set, log *slog.Logger) device.Backend {
	return nvml.New(nvml.Options{
		Library:   d.library,
		Interval:  d.interval,
		Also:      fields.Needs,
		Host:      pods.Host{Proc: "/proc", PodLogs: "/var/log/pods"},
		KernelLog: d.kernelLog,
		Log:       log,
	})
}

// dcgmFields returns what to serve under DCGM's names. On a node, any of dcgm-exporter's variables asks for
// its default fields, unless there is a counters file.
func (d *deviceFlags) dcgmFields(log *slog.Logger) (dcgm.Set, error) {
	replacesDCGM := d.variables != nil && dcgm.InEnvironment(d.variables, log)
	return dcgm.Load(d.countersFile, d.defaultFields || replacesDCGM && d.countersFile == "")
}

func (d *deviceFlags) allocationSources() (map[string]pods.Source, error) {
	sources := map[string]pods.Source{}
	if d.jobsDir != "" {
		sources["jobs"] = pods.Jobs(d.jobsDir).List
	}
	if !d.kubernetes {
		return sources, nil
	}

	kubelet := d.kubelet
	kubelet.Resources = strings.Split(strings.Join(kubelet.Resources, ","), ",")
	var err error
	if d.dra {
		kubelet.Slices, err = pods.InCluster(os.Getenv("NODE_NAME"))
	}
	sources["kubelet"] = kubelet.List
	return sources, err
}
