package main

import (
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

// maxClockReadings bounds the readings of one GPU that are kept to count its clock events.
const maxClockReadings = 100_000

// dcgmFlags say what to serve under dcgm-exporter's names. Most are its own, with its variables.
type dcgmFlags struct {
	cmd           *kingpin.CmdClause // nil if the command has none of these flags
	given         bool               // a flag that only dcgm-exporter has is on the command line
	defaultFields bool
	countersFile  string
	intervalMS    uint32
	labels        dcgm.Options
	noHostname    bool
	podLabelKeys  []string
	xidWindowMS   uint32
	clockWindowMS uint32
}

// define must come after the flags of the web server.
func (d *dcgmFlags) define(cmd *kingpin.CmdClause) {
	d.cmd = cmd
	cmd.Flag("dcgm", "Also serve dcgm-exporter's default fields.").BoolVar(&d.defaultFields)
	cmd.Flag("collectors", "Also serve the fields of a dcgm-exporter counters file.").
		Short('f').Envar("DCGM_EXPORTER_COLLECTORS").PlaceHolder("FILE").StringVar(&d.countersFile)
	d.flag("collect-interval", "dcgm-exporter's name for --device.interval, in milliseconds.").
		Short('c').Envar("DCGM_EXPORTER_INTERVAL").PlaceHolder("MS").Uint32Var(&d.intervalMS)
	d.flag("devices", "What gets DCGM series: g, GPUs, or some as in g:0,2-3; i, MIG instances; g+i; or f, "+
		"the instances of a GPU that has any, and otherwise the GPU.").
		Short('d').Envar("DCGM_EXPORTER_DEVICES_STR").Default("f").SetValue(&d.labels.Devices)
	d.flag("xid-count-window-size", "How long an XID stays in the DCGM series, in milliseconds.").
		Short('x').Envar("DCGM_EXPORTER_XID_COUNT_WINDOW_SIZE").Default("300000").Uint32Var(&d.xidWindowMS)
	d.flag("clock-events-count-window-size", "The window of DCGM_EXP_CLOCK_EVENTS_COUNT, in milliseconds.").
		Envar("DCGM_EXPORTER_CLOCK_EVENTS_COUNT_WINDOW_SIZE").Default("300000").Uint32Var(&d.clockWindowMS)
	d.defineLabels()

	for _, f := range foreignFlags {
		f.define(d.flag(f.name, ""))
	}
	if address := cmd.GetFlag("address"); address != nil { // the command has a web server
		address.Action(d.noteGiven)
		cmd.GetFlag("web.systemd-socket").Envar("DCGM_EXPORTER_SYSTEMD_SOCKET")
	}
}

func (d *dcgmFlags) defineLabels() {
	d.flag("no-hostname", "Leave the host out of DCGM series.").
		Short('n').Envar("DCGM_EXPORTER_NO_HOSTNAME").BoolVar(&d.noHostname)
	d.flag("use-old-namespace", "Use dcgm-exporter 1.x's label names.").
		Short('o').Envar("DCGM_EXPORTER_USE_OLD_NAMESPACE").BoolVar(&d.labels.OldLabels)
	d.flag("replace-blanks-in-model-name", "Write modelName with dashes.").
		Envar("DCGM_EXPORTER_REPLACE_BLANKS_IN_MODEL_NAME").BoolVar(&d.labels.DashedModel)
	d.flag("kubernetes-virtual-gpus", "Repeat a shared GPU's DCGM series for each share that a pod has.").
		Envar("KUBERNETES_VIRTUAL_GPUS").BoolVar(&d.labels.RepeatForPods)
	d.flag("kubernetes-enable-pod-uid", "Add pod_uid to DCGM series.").
		Envar("DCGM_EXPORTER_KUBERNETES_ENABLE_POD_UID").BoolVar(&d.labels.PodUID)
	d.flag("kubernetes-enable-pod-labels", "Add the labels of pods to DCGM series.").
		Envar("DCGM_EXPORTER_KUBERNETES_ENABLE_POD_LABELS").BoolVar(&d.labels.PodLabels)
	d.flag("kubernetes-pod-label-allowlist-regex", "Only the labels whose keys match one of these, separated by commas.").
		Envar("DCGM_EXPORTER_KUBERNETES_POD_LABEL_ALLOWLIST_REGEX").PlaceHolder("REGEXPS").StringsVar(&d.podLabelKeys)
	// This one changes nothing: both kinds of id are always understood.
	d.flag("kubernetes-gpu-id-type", "").Envar("DCGM_EXPORTER_KUBERNETES_GPU_ID_TYPE").Hidden().String()
}

// flag adds a flag that only a command line of dcgm-exporter's would have.
func (d *dcgmFlags) flag(name, help string) *kingpin.FlagClause {
	return d.cmd.Flag(name, help).Action(d.noteGiven)
}

func (d *dcgmFlags) noteGiven(*kingpin.ParseContext) error {
	d.given = true
	return nil
}

// fields returns what to serve under DCGM's names. Any of dcgm-exporter's own flags or variables asks for
// its default fields, unless there is a counters file.
func (d *dcgmFlags) fields(log *slog.Logger) (dcgm.Set, error) {
	variables := []string{logFormatVariable, debugVariable}
	for _, f := range d.cmd.Model().Flags {
		variables = append(variables, f.Envar)
	}
	replacesDCGM := dcgm.InEnvironment(variables, log) || d.given
	return dcgm.Load(d.countersFile, d.defaultFields || replacesDCGM && d.countersFile == "")
}

func (d *dcgmFlags) intervalOr(usual time.Duration) time.Duration {
	if d.intervalMS == 0 {
		return usual
	}
	return max(milliseconds(d.intervalMS), minDeviceInterval)
}

func milliseconds(n uint32) time.Duration { return time.Duration(n) * time.Millisecond }

// needsPodMetadata reports whether a label was asked for that only the API server can give.
func (d *dcgmFlags) needsPodMetadata() bool { return d.labels.PodUID || d.labels.PodLabels }

func (d *dcgmFlags) apply(o *pipeline.DeviceOptions, log *slog.Logger) error {
	if d.cmd == nil {
		return nil
	}
	if err := reviewForeignFlags(d.cmd, log); err != nil {
		return err
	}
	fields, err := d.fields(log)
	if err != nil {
		return err
	}
	fields.WarnOfSkipped(log)

	o.DCGMFields = fields
	o.DCGMLabels, err = d.options(o.Interval)
	return err
}

func (d *dcgmFlags) options(interval time.Duration) (dcgm.Options, error) {
	o := d.labels
	o.XIDWindow = milliseconds(d.xidWindowMS)
	if !d.noHostname {
		o.Hostname = dcgm.Hostname()
	}

	o.ClockEvents = &dcgm.ClockEvents{Window: milliseconds(d.clockWindowMS)}
	if o.ClockEvents.Window/interval > maxClockReadings {
		return o, fmt.Errorf("--clock-events-count-window-size must be at most %d intervals", maxClockReadings)
	}

	for _, pattern := range splitAtCommas(d.podLabelKeys) {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return o, fmt.Errorf("--kubernetes-pod-label-allowlist-regex: %w", err)
		}
		o.PodLabelKeys = append(o.PodLabelKeys, compiled)
	}
	return o, nil
}
