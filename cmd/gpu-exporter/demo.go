package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
)

const demoTitle = "Demo: recordings from one NVIDIA H200, not this machine.\n" +
	"Times and GPU numbers are changed. Jobs repeat, and the hang is prolonged."

func demoCommand(cmd *kingpin.CmdClause) action {
	var options pipeline.Options
	web := loopbackFlags(cmd)
	metricFlags(cmd, &options.Metrics, shellKernels) // a service's cap is for one job, and would cost these their lines
	budgetFlags(cmd, &options)

	return func(log logging) error {
		ctx := untilSignal()
		p := newPipeline(options, log)
		player, err := demo.Start(p)
		if err != nil {
			return err
		}
		outputs := gpulog.Sinks{p, countWaste(p)} // only from now on, since waste is counted by the clock
		where, err := web.Start(p)
		if err != nil {
			return err
		}

		var showing sync.WaitGroup
		showing.Go(func() { showDemo(ctx, p, demoTitle+"\n"+where) })
		err = player.Run(ctx, outputs)
		showing.Wait()
		return errors.Join(err, p.Close(pipeline.FlushTime))
	}
}

// countWaste adds the counters of waste to a pipeline's metrics, and returns the sink for their readings.
// There is no scheduler to ask, so a GPU's owner is whoever has a process on it.
func countWaste(p *pipeline.Pipeline) gpulog.Sink {
	devices := &device.State{}
	usage := waste.New(devices, &pods.Watcher{}, waste.Options{Interval: demo.DeviceInterval})
	p.Register(usage.Collector())
	return gpulog.Sinks{devices, usage}
}

// showDemo redraws a terminal until ctx ends. Anything else gets the totals once.
func showDemo(ctx context.Context, p *pipeline.Pipeline, title string) {
	if terminal.ScreenOf(os.Stdout).Rows > 0 {
		terminal.Live(ctx, os.Stdout, title, time.Second, p.Gather)
		return
	}
	fmt.Printf("%s\n\n%s", title, terminal.Summary(p.JobTotals(), 0, terminal.Screen{Rows: summaryRows}))
}
