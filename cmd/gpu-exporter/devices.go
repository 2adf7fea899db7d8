//go:build cgo && linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/alecthomas/kingpin/v2"
	"go.opentelemetry.io/otel/attribute"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// devices reads NVML, and finds out who uses each GPU.
type devices struct {
	enabled  bool
	options  device.Options
	stopped  chan struct{}
	cmd      *kingpin.CmdClause
	periodMS uint32

	defaults, noHostname bool
	counters             string
	labels               dcgm.Options
	windowMS             uint32

	kubernetes, dra bool
	kubelet         pods.Kubelet
	jobs            string
}

// loadNVML returns the library. Tests put a mock in its place.
var loadNVML = func() nvml.Interface { return nvml.New() }

func deviceFlags(cmd *kingpin.CmdClause) *devices {
	d := &devices{cmd: cmd, options: device.Options{Host: pods.Host{Proc: "/proc", PodLogs: "/var/log/pods"}}}
	cmd.Flag("device", "Read the GPUs through NVML; --no-device does not.").Default("true").BoolVar(&d.enabled)
	durationFlag(cmd, "device.interval", "How often to read the GPUs.", "5s", 200*time.Millisecond, &d.options.Interval)
	return d
}

// clusterFlags adds the flags of a node's exporter. Most are dcgm-exporter's, with its variables.
func (d *devices) clusterFlags(cmd *kingpin.CmdClause) {
	flag := func(name, variable, help string) *kingpin.FlagClause { return cmd.Flag(name, help).Envar(variable) }
	cmd.Flag("device.kernel-log", "Take XIDs from the kernel's log, /dev/kmsg, which has some that NVML does not report.").PlaceHolder("FILE").StringVar(&d.options.KernelLog)
	cmd.Flag("dcgm", "Also serve dcgm-exporter's default fields.").BoolVar(&d.defaults)
	flag("collectors", "DCGM_EXPORTER_COLLECTORS", "Also serve the fields of a dcgm-exporter counters file.").Short('f').PlaceHolder("FILE").StringVar(&d.counters)
	flag("collect-interval", "DCGM_EXPORTER_INTERVAL", "dcgm-exporter's name for --device.interval, in milliseconds.").Short('c').PlaceHolder("MS").Uint32Var(&d.periodMS)
	flag("kubernetes", "DCGM_EXPORTER_KUBERNETES", "Ask the kubelet which pods have which GPUs.").Short('k').BoolVar(&d.kubernetes)
	flag("pod-resources-kubelet-socket", "DCGM_POD_RESOURCES_KUBELET_SOCKET", "The kubelet's socket.").Default("/var/lib/kubelet/pod-resources/kubelet.sock").StringVar(&d.kubelet.Socket)
	flag("nvidia-resource-names", "NVIDIA_RESOURCE_NAMES", "Further resource names that stand for GPUs, separated by commas.").PlaceHolder("NAMES").StringsVar(&d.kubelet.Resources)
	flag("kubernetes-enable-dra", "KUBERNETES_ENABLE_DRA", "Look the devices of DRA claims up in this node's ResourceSlices.").BoolVar(&d.dra)
	flag("kubernetes-virtual-gpus", "KUBERNETES_VIRTUAL_GPUS", "Repeat a shared GPU's DCGM series for each pod.").BoolVar(&d.labels.RepeatForPods)
	flag("kubernetes-gpu-id-type", "DCGM_EXPORTER_KUBERNETES_GPU_ID_TYPE", "").Hidden().String() // both kinds of id are always understood
	flag("hpc-job-mapping-dir", "DCGM_HPC_JOB_MAPPING_DIR", "A folder of files that name each GPU's jobs.").PlaceHolder("DIR").StringVar(&d.jobs)
	flag("no-hostname", "DCGM_EXPORTER_NO_HOSTNAME", "Leave the host out of DCGM series.").Short('n').BoolVar(&d.noHostname)
	flag("use-old-namespace", "DCGM_EXPORTER_USE_OLD_NAMESPACE", "Use dcgm-exporter 1.x's label names.").Short('o').BoolVar(&d.labels.OldLabels)
	flag("replace-blanks-in-model-name", "DCGM_EXPORTER_REPLACE_BLANKS_IN_MODEL_NAME", "Write modelName with dashes.").BoolVar(&d.labels.DashedModel)
	flag("xid-count-window-size", "DCGM_EXPORTER_XID_COUNT_WINDOW_SIZE", "How long an XID stays in the DCGM series, in milliseconds.").Short('x').Default("300000").Uint32Var(&d.windowMS)
}

// fields returns what to serve under DCGM's names. Any of dcgm-exporter's variables asks for its defaults.
func (d *devices) fields(log *slog.Logger) (dcgm.Set, error) {
	known := []string{"DCGM_EXPORTER_LOG_FORMAT", "DCGM_EXPORTER_DEBUG"}
	for _, f := range d.cmd.Model().Flags {
		known = append(known, f.Envar)
	}
	defaults := d.defaults
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "DCGM_EXPORTER_") && d.kubelet.Socket != "" {
			// Kubernetes sets such variables itself, for a Service called dcgm-exporter.
			if slices.Contains(known, name) {
				defaults = defaults || d.counters == ""
			} else if !strings.HasPrefix(name, "DCGM_EXPORTER_PORT") && !strings.HasPrefix(name, "DCGM_EXPORTER_SERVICE_") {
				log.Warn("Ignoring a variable of dcgm-exporter's that has no equal here", "variable", name)
			}
		}
	}
	var set dcgm.Set
	if d.counters != "" {
		var err error
		if set, err = parseCounters(d.counters); err != nil {
			return set, err
		}
	}
	if defaults {
		more, _ := dcgm.Parse(strings.NewReader(dcgm.Defaults))
		set.Fields = append(set.Fields, slices.DeleteFunc(more.Fields, func(f dcgm.Field) bool {
			return slices.ContainsFunc(set.Fields, func(own dcgm.Field) bool { return own.Name == f.Name })
		})...)
	}
	return set, nil
}

func parseCounters(path string) (dcgm.Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return dcgm.Set{}, err
	}
	defer func() { _ = file.Close() }()
	set, err := dcgm.Parse(file)
	if err != nil {
		err = errors.New(path + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
	}
	return set, err
}

func (d *devices) sources() (map[string]pods.Source, error) {
	sources := map[string]pods.Source{}
	var err error
	if d.kubernetes {
		if d.kubelet.Resources = strings.Split(strings.Join(d.kubelet.Resources, ","), ","); d.dra {
			d.kubelet.Slices, err = pods.InCluster(os.Getenv("NODE_NAME"))
		}
		sources["kubelet"] = d.kubelet.List
	}
	if d.jobs != "" {
		sources["jobs"] = pods.Jobs(d.jobs).List
	}
	return sources, err
}

func (d *devices) start(ctx context.Context, p *pipeline, log *slog.Logger) error {
	if !d.enabled {
		return nil
	}
	set, err := d.fields(log)
	sources, other := d.sources()
	if err := errors.Join(err, other); err != nil {
		return err
	}
	if len(set.Skipped) > 0 {
		log.Warn("NVML cannot supply these fields, so they are skipped", "fields", strings.Join(set.Skipped, " "))
	}
	if d.periodMS != 0 {
		d.options.Interval = time.Duration(max(d.periodMS, 200)) * time.Millisecond
	}
	d.options.Library, d.options.Also, d.options.Log = loadNVML(), set.Needs, log
	d.options.OnXID = func(g device.GPU, x device.XID) {
		p.bridge.Event(fmt.Sprintf("XID %d on GPU %d: %s", x.Code, g.Index, x.Meaning()), attribute.String("hw.id", g.UUID), attribute.Int64("gpu.xid", int64(x.Code)))
	}
	monitor, watcher := device.New(d.options), pods.Watch(ctx, sources, d.options.Interval, log)
	p.registry.MustRegister(device.Collector(monitor, watcher))
	if len(set.Fields) > 0 {
		if host, _ := os.Hostname(); !d.noHostname {
			d.labels.Hostname = cmp.Or(os.Getenv("NODE_NAME"), host)
		}
		d.labels.XIDWindow = time.Duration(d.windowMS) * time.Millisecond
		p.registry.MustRegister(dcgm.NewCollector(set, monitor, watcher, d.labels))
	}
	d.stopped = make(chan struct{})
	go func() { monitor.Run(ctx); close(d.stopped) }()
	return nil
}

// stop gives NVML a moment to shut down in order, once the context has ended.
func (d *devices) stop() {
	if d.stopped != nil {
		select {
		case <-d.stopped:
		case <-time.After(time.Second):
		}
	}
}

// listFields writes what a counters file would serve.
func (d *devices) listFields(out io.Writer) (asked bool, err error) {
	if d.counters == "" && !d.defaults {
		return false, nil
	}
	set, err := d.fields(slog.New(slog.DiscardHandler))
	if err != nil {
		return true, err
	}
	for _, f := range set.Fields {
		_, _ = fmt.Fprintf(out, "served   %-7s  %s\n", f.Type, f.Name)
	}
	for _, name := range set.Skipped {
		_, _ = fmt.Fprintf(out, "skipped  %-7s  %s\n", "", name)
	}
	_, err = fmt.Fprintf(out, "%d fields would be served where the GPU has them; NVML cannot supply %d.\n", len(set.Fields), len(set.Skipped))
	return true, err
}

func (d *devices) checkDriver(ctx context.Context) finding {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d.options.Library = loadNVML()
	monitor := device.New(d.options)
	go monitor.Run(ctx)
	select {
	case <-monitor.Settled():
	case <-time.After(5 * device.Deadline):
	}
	gpus := monitor.GPUs()
	if err := monitor.Driver(); err != nil || len(gpus) == 0 {
		return missing(fmt.Sprintf("no GPU (NVML: %v)", cmp.Or(err, errors.New("no devices"))), "install the NVIDIA driver; in a container, use the nvidia runtime with NVIDIA_VISIBLE_DEVICES=all")
	}
	if down := slices.IndexFunc(gpus, func(g device.GPU) bool { return !g.Up }); down >= 0 {
		return broken(fmt.Sprintf("GPU %d does not answer", gpus[down].Index), "look for XIDs in dmesg, and reset it or reboot")
	}
	return found(fmt.Sprintf("%s, with %d x %s", gpus[0].Texts["DRIVER_VERSION"], len(gpus), gpus[0].Texts["DEV_NAME"]))
}

func (d *devices) checkKubelet(ctx context.Context) finding {
	all, err := d.kubelet.List(ctx)
	if _, absent := os.Stat(d.kubelet.Socket); errors.Is(absent, os.ErrNotExist) && !d.kubernetes {
		return missing("no socket at "+d.kubelet.Socket, "on a Kubernetes node, mount its folder and pass -k to see which pod has which GPU")
	} else if err != nil {
		return broken(err.Error(), "mount the socket's folder, and run as uid 0")
	}
	return found(fmt.Sprintf("%d GPU allocations", len(all)))
}
