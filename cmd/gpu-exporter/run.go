package main

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/launch"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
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
}

func runCommand(cmd *kingpin.CmdClause) action {
	j := &job{}
	j.command.Warn = func(message string) { say("%s", message) }
	j.options.LinesTo = os.Stderr // standard output is the command's
	j.options.Metrics.Expiry = neverExpire

	j.web = loopbackFlags(cmd)
	cmd.Flag("dir", "The folder of log files. By default the run has its own, in /dev/shm.").StringVar(&j.drainer.Dir)
	drainIntervalFlag(cmd, &j.drainer)
	cmd.Flag("nvtx", "Turn NVTX ranges into regions. It makes each CUDA call dearer.").BoolVar(&j.command.NVTX)
	cmd.Flag("quiet", "Print no address and no summary.").Short('q').BoolVar(&j.quiet)
	metricFlags(cmd, &j.options.Metrics, shellKernels)
	budgetFlags(cmd, &j.options)
	memoryFlag(cmd)
	fileFlags(cmd, &j.options.Files)
	j.devices.define(cmd)
	cmd.Arg("command", "The command and its arguments, after --.").Required().StringsVar(&j.command.Args)
	return j.run
}

// run runs the command whatever else fails, once its own files could be created.
func (j *job) run(log logging) error {
	signals := launch.CatchSignals()
	if err := j.options.Files.Open(); err != nil {
		return err
	}
	j.command.WarnOfLauncher()

	ctx, stopSources := context.WithCancel(context.Background())
	p := newPipeline(j.options, log)
	p.Register(j.drainer.Collector())
	devices, _ := j.devices.start(ctx, p, log.Logger) // only settings that `run` lacks can make it fail
	j.serveMetrics(p)
	awaitDrain := j.startDrain(ctx, p, log)

	code, started := j.command.Run(signals)

	stopSources()
	awaitDrain()
	devices.Wait()
	if err := p.Close(pipeline.FlushTime); err != nil {
		say("%v", err)
		code = max(code, int(exitFailed))
	}
	if started && !j.quiet {
		screen := terminal.Screen{Width: terminal.ScreenOf(os.Stderr).Width, Rows: summaryRows}
		fmt.Fprint(os.Stderr, "\n", terminal.Summary(p.JobTotals(), 0, screen))
	}
	return exitCode(code)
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

// startDrain has the command log to a folder, and drains that until ctx ends.
// The function that it returns waits for that, and removes a folder that was made for the run.
func (j *job) startDrain(ctx context.Context, p *pipeline.Pipeline, log logging) (await func()) {
	dir, remove, err := launch.Folder(j.drainer.Dir)
	if err == nil {
		j.drainer.Dir = dir
		err = j.drainer.Open(log.Logger)
	}
	if err != nil {
		say("nothing is recorded (%v): give --dir a folder on a tmpfs", err)
		return remove
	}

	j.command.Inject(dir, p)
	var draining sync.WaitGroup
	draining.Go(func() { j.drainer.Run(ctx, p, log.Logger) })
	return func() {
		draining.Wait()
		remove()
	}
}
