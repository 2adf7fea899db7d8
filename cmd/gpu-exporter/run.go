package main

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/launch"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/triton"
)

// summaryRows is the most lines of a summary that is printed.
const summaryRows = 40

// job is what the flags of `run` ask for.
type job struct {
	command launch.Command
	options pipeline.Options
	drainer pipeline.Drainer
	devices deviceFlags
	web     *pipeline.Loopback
	quiet   bool

	probing   triton.Probing
	survivors launch.Survivors
}

func runCommand(cmd *kingpin.CmdClause) action {
	j := &job{}
	j.command.Warn = func(message string) { say("%s", message) }
	j.options.LinesTo = os.Stderr // standard output is the command's
	j.options.Metrics.Expiry = neverExpire

	j.web = loopbackFlags(cmd)
	cmd.Flag("dir", "The folder of log files. By default the run has its own, in /dev/shm.").StringVar(&j.drainer.Dir)
	drainIntervalFlag(cmd, &j.drainer)
	cmd.Flag("timers", "exact times every launch; light counts every launch and times a sample, at less cost. "+
		"By default exact, unless GPULOG_TIMERS or GPULOG_MODE says otherwise.").
		PlaceHolder("MODE").EnumVar(&j.command.Timers, "exact", "light")
	cmd.Flag("nvtx", "Turn NVTX ranges into regions.").BoolVar(&j.command.NVTX)
	cmd.Flag("blame", "Mark every launch, at about 1 µs each, so that a crash or a stall names one kernel.").
		BoolVar(&j.command.Blame)
	cmd.Flag("probe", "Probe the Triton kernels whose names match, torch.compile's included, and print what is found.").
		PlaceHolder("REGEXP").RegexpVar(&j.probing.Kernels)
	cmd.Flag("quiet", "Print no address and no summary.").Short('q').BoolVar(&j.quiet)
	metricFlags(cmd, &j.options.Metrics, shellKernels)
	budgetFlags(cmd, &j.options)
	memoryFlag(cmd)
	fileFlags(cmd, &j.options.Files)
	j.devices.define(cmd)
	cmd.Arg("command", "The command. All that follows its name is its own.").Required().StringsVar(&j.command.Args)
	return j.run
}

// run runs the command whatever else fails, once its own files could be created. It ends as the command did.
func (j *job) run(log logging) error {
	if err := j.options.Files.Open(); err != nil {
		j.options.Files.Discard()
		return err
	}
	j.command.FindLibrary()
	folder, folderErr := launch.OpenFolder(j.drainer.Dir)
	supervisor, err := launch.Supervise(&j.command, folder)
	if err != nil {
		folder.Remove()
		j.options.Files.Discard()
		return err
	}

	j.command.WarnOfLauncher()
	p := newPipeline(j.options, log)
	p.RegisterDrainer(&j.drainer)
	j.serveMetrics(p)
	if folderErr == nil {
		j.drainer.Dir = folder.Path
		folderErr = j.drainer.Open(log.Logger)
	}
	if folderErr == nil {
		j.command.Inject(folder.Path)
		j.prepareProbes(folder.Path)
	} else {
		say("nothing is recorded (%v): give --dir a folder on a tmpfs", folderErr)
	}

	outcome, started := supervisor.Start()
	if started {
		outcome = j.watch(supervisor, p, folderErr == nil, log)
	} else {
		j.options.Files.Discard()
	}
	j.probing.Remove()
	folder.Remove()
	supervisor.Close()

	p.AwaitRecording(supervisor.AskedToEnd())
	if err := p.Close(pipeline.FlushTime); err != nil {
		say("%v", err)
		outcome.Code = max(outcome.Code, int(exitFailed))
	}
	if warning := j.survivors.Warning(); warning != "" {
		say("%s", warning)
	}
	if warning := j.probing.Warning(); started && warning != "" {
		say("%s", warning)
	}
	if started && !j.quiet {
		screen := terminal.Screen{Width: terminal.ScreenOf(os.Stderr).Width, Rows: summaryRows}
		fmt.Fprint(os.Stderr, "\n", terminal.Summary(report.RunOf(p.JobTotals()), screen))
	}
	outcome.Exit()
	return nil
}

func (j *job) prepareProbes(dir string) {
	env, err := j.probing.Prepare(dir)
	if err != nil {
		say("Triton's kernels run without probes: %v", err)
	}
	j.command.AddEnv(env...)
}

func (j *job) serveMetrics(p *pipeline.Pipeline) {
	where, err := j.web.Start(p)
	switch {
	case err != nil:
		say("not serving metrics: %v", err)
	case !j.quiet:
		say("%s", where)
	}
}

// watch feeds the pipeline until the command has ended. The sources start after the command, so that it inherits
// no descriptor from a driver, and so that nothing is written for a command that cannot start.
func (j *job) watch(supervisor *launch.Supervisor, p *pipeline.Pipeline, hasFolder bool, log logging) launch.Outcome {
	ctx, stopSources := context.WithCancel(context.Background())
	j.command.ReportUntimed(p)
	devices, _ := j.devices.start(ctx, p, log.Logger) // only settings that `run` lacks can make it fail
	j.probing.Sink = p
	j.survivors.Sink = &j.probing
	var draining sync.WaitGroup
	if hasFolder {
		draining.Go(func() { j.drainer.Run(ctx, &j.survivors, log.Logger) })
	}

	outcome := supervisor.Wait()

	stopSources()
	draining.Wait()
	devices.Wait()
	return outcome
}
