package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/top"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
)

const demoTitle = "Demo: recordings from one H200, renumbered and repeated, with a hang prolonged"

func demoCommand(cmd *kingpin.CmdClause) action {
	options := pipeline.Options{About: demoTitle + "."}
	web := loopbackFlags(cmd)
	metricFlags(cmd, &options.Metrics, shellKernels) // a service's cap is for one job, and would cost these their lines
	budgetFlags(cmd, &options)

	return func(log logging) error {
		ctx, quit := context.WithCancel(untilSignal())
		defer quit()
		if terminal.ScreenOf(os.Stdout).Rows > 0 {
			log.Logger = slog.New(slog.DiscardHandler) // its lines would run across the screen
		}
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
		var showErr error
		showing.Go(func() { showErr = showDemo(ctx, quit, p, demoTitle+"\n"+where) })
		err = player.Run(ctx, outputs)
		quit()
		showing.Wait()
		return errors.Join(err, showErr, p.Close(pipeline.FlushTime))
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

// showDemo is `top` on a terminal, and calls quit when the user leaves that. Anything else gets the totals once.
func showDemo(ctx context.Context, quit func(), p *pipeline.Pipeline, title string) error {
	if terminal.ScreenOf(os.Stdout).Rows > 0 {
		defer quit()
		return top.Show(ctx, title, time.Second, p.Gather)
	}
	summary := terminal.Summary(report.RunOf(p.JobTotals()), terminal.Screen{Rows: summaryRows})
	fmt.Printf("%s\n\n%s", title, summary)
	return nil
}
