package main

import (
	"log/slog"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

// dcgmFlags say what to serve under dcgm-exporter's names. Most are its own, with its variables.
type dcgmFlags struct {
	variables     []string // of the command's flags
	defaultFields bool
	countersFile  string
	intervalMS    uint32
	labels        dcgm.Options
	noHostname    bool
	xidWindowMS   uint32
}

// define must come after all other flags that have variables.
func (d *dcgmFlags) define(cmd *kingpin.CmdClause) {
	cmd.Flag("dcgm", "Also serve dcgm-exporter's default fields.").BoolVar(&d.defaultFields)
	cmd.Flag("collectors", "Also serve the fields of a dcgm-exporter counters file.").
		Short('f').Envar("DCGM_EXPORTER_COLLECTORS").PlaceHolder("FILE").StringVar(&d.countersFile)
	cmd.Flag("collect-interval", "dcgm-exporter's name for --device.interval, in milliseconds.").
		Short('c').Envar("DCGM_EXPORTER_INTERVAL").PlaceHolder("MS").Uint32Var(&d.intervalMS)
	d.defineLabels(cmd)

	d.variables = []string{logFormatVariable, debugVariable}
	for _, f := range cmd.Model().Flags {
		d.variables = append(d.variables, f.Envar)
	}
}

func (d *dcgmFlags) defineLabels(cmd *kingpin.CmdClause) {
	cmd.Flag("no-hostname", "Leave the host out of DCGM series.").
		Short('n').Envar("DCGM_EXPORTER_NO_HOSTNAME").BoolVar(&d.noHostname)
	cmd.Flag("use-old-namespace", "Use dcgm-exporter 1.x's label names.").
		Short('o').Envar("DCGM_EXPORTER_USE_OLD_NAMESPACE").BoolVar(&d.labels.OldLabels)
	cmd.Flag("replace-blanks-in-model-name", "Write modelName with dashes.").
		Envar("DCGM_EXPORTER_REPLACE_BLANKS_IN_MODEL_NAME").BoolVar(&d.labels.DashedModel)
	cmd.Flag("xid-count-window-size", "How long an XID stays in the DCGM series, in milliseconds.").
		Short('x').Envar("DCGM_EXPORTER_XID_COUNT_WINDOW_SIZE").Default("300000").Uint32Var(&d.xidWindowMS)
	cmd.Flag("kubernetes-virtual-gpus", "Repeat a shared GPU's DCGM series for each pod.").
		Envar("KUBERNETES_VIRTUAL_GPUS").BoolVar(&d.labels.RepeatForPods)
	// This one changes nothing: both kinds of id are always understood.
	cmd.Flag("kubernetes-gpu-id-type", "").Envar("DCGM_EXPORTER_KUBERNETES_GPU_ID_TYPE").Hidden().String()
}

// fields returns what to serve under DCGM's names. On a node, any of dcgm-exporter's variables asks for
// its default fields, unless there is a counters file.
func (d *dcgmFlags) fields(log *slog.Logger) (dcgm.Set, error) {
	replacesDCGM := d.variables != nil && dcgm.InEnvironment(d.variables, log)
	return dcgm.Load(d.countersFile, d.defaultFields || replacesDCGM && d.countersFile == "")
}

func (d *dcgmFlags) intervalOr(usual time.Duration) time.Duration {
	if d.intervalMS == 0 {
		return usual
	}
	return max(time.Duration(d.intervalMS)*time.Millisecond, minDeviceInterval)
}

// needsPodMetadata reports whether a label was asked for that only the API server can give.
func (d *dcgmFlags) needsPodMetadata() bool { return false }

func (d *dcgmFlags) apply(o *pipeline.DeviceOptions, log *slog.Logger) error {
	fields, err := d.fields(log)
	if err != nil {
		return err
	}
	if len(fields.Skipped) > 0 {
		log.Warn("NVML cannot supply these fields, so they are skipped", "fields", strings.Join(fields.Skipped, " "))
	}

	o.DCGMFields = fields
	o.DCGMLabels = d.labels
	o.DCGMLabels.XIDWindow = time.Duration(d.xidWindowMS) * time.Millisecond
	if !d.noHostname {
		o.DCGMLabels.Hostname = dcgm.Hostname()
	}
	return nil
}
