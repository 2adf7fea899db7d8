package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/alecthomas/units"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

// The defaults of --kernels.max.
const (
	serviceKernels = 128  // a Prometheus keeps these series
	shellKernels   = 4096 // only a person reads them
	allKernels     = -1
)

// neverExpire keeps idle series, for commands whose totals must be whole at the end.
const neverExpire = -1

const webConfigHelp = "A file that turns on TLS or authentication."

// durationVar makes a flag a duration that cannot be below least.
func durationVar(flag *kingpin.FlagClause, d *time.Duration, least time.Duration) {
	flag.Action(func(*kingpin.ParseContext) error {
		if *d < least {
			return fmt.Errorf("--%s must be at least %v", flag.Model().Name, least)
		}
		return nil
	}).DurationVar(d)
}

func loopbackFlags(cmd *kingpin.CmdClause) *pipeline.Loopback {
	l := &pipeline.Loopback{}
	cmd.Flag("web.listen-address", "Where to serve /metrics. If it is busy, a free port is taken.").
		Default("127.0.0.1:9400").StringVar(&l.Address)
	cmd.Flag("web.config.file", webConfigHelp).PlaceHolder("FILE").StringVar(&l.ConfigFile)
	return l
}

func drainIntervalFlag(cmd *kingpin.CmdClause, d *pipeline.Drainer) {
	flag := cmd.Flag("interval", "How often to drain the log files.").Default("100ms")
	durationVar(flag, &d.Interval, time.Millisecond)
}

// metricFlags adds the flags that shape the workloads' metrics.
func metricFlags(cmd *kingpin.CmdClause, o *exporter.Options, maxKernels int) {
	cmd.Flag("kernels.max", "How many kernels get series of their own; -1 for all. Other caps are in proportion.").
		Default(strconv.Itoa(maxKernels)).IntVar(&o.MaxKernels)
	cmd.Flag("kernels.by-device", "Add a uuid label to the kernel metrics.").BoolVar(&o.KernelsByDevice)
	cmd.Flag("kernels.communication", "A regular expression for further kernels that communicate. Repeatable.").
		PlaceHolder("REGEXP").RegexpListVar(&o.Communication)
	cmd.Flag("histograms.classic", "Add classic buckets to the native histograms.").BoolVar(&o.ClassicBuckets)
}

func budgetFlags(cmd *kingpin.CmdClause, o *pipeline.Options) {
	cmd.Flag("spans.per-second", "Budget for spans; -1 keeps all, and waits for the collector.").
		Default("500").Float64Var(&o.SpansPerSecond)
	cmd.Flag("lines.per-second", "Budget for device log lines; -1 keeps all, and waits for their destination.").
		Default("100").Float64Var(&o.LinesPerSecond)
}

const fileNamesHelp = " {job}, {host}, {rank} and {pid} are filled in, and .gz compresses."

func recordFlags(cmd *kingpin.CmdClause, f *pipeline.Files, help string) {
	cmd.Flag("record", help+fileNamesHelp).PlaceHolder("FILE").StringVar(&f.RecordPath)
	cmd.Flag("record.max-size", "Past this size, before compression, the recording keeps only totals; 0 for no cap.").
		Default("1GiB").BytesVar((*units.Base2Bytes)(&f.MaxRecordSize))
}

func fileFlags(cmd *kingpin.CmdClause, f *pipeline.Files) {
	recordFlags(cmd, f, "Save all records to a file.")
	cmd.Flag("summary", "Save the totals to a file at the end."+fileNamesHelp).
		PlaceHolder("FILE").StringVar(&f.SummaryPath)
	cmd.Flag("report", "Save the page to a file at the end, as HTML that needs nothing else."+fileNamesHelp).
		PlaceHolder("FILE").StringVar(&f.ReportPath)
}

func filesArg(cmd *kingpin.CmdClause) *[]string {
	paths := new([]string)
	cmd.Arg("file", "Files, plain or gzipped; - is standard input.").Required().StringsVar(paths)
	cmd.Action(func(*kingpin.ParseContext) error {
		for i, path := range *paths {
			(*paths)[i] = cmp.Or(path, "-") // kingpin hands over a lone "-" as ""
		}
		return nil
	})
	return paths
}

// newPipeline returns a pipeline whose device log lines are in the format of the log.
func newPipeline(o pipeline.Options, log logging) *pipeline.Pipeline {
	o.LinesAsJSON = log.json
	return pipeline.New(o, log.Logger)
}
