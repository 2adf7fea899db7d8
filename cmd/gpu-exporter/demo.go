package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/top"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
)

const demoTitle = "Demo: a recording from an NVIDIA H100 in a loop, not this machine"

func demoCommand(cmd *kingpin.CmdClause) action {
	var options pipeline.Options
	web := loopbackFlags(cmd)
	metricFlags(cmd, &options.Metrics, serviceKernels)
	budgetFlags(cmd, &options)

	return func(log logging) error {
		ctx := untilSignal()
		p := newPipeline(options, log)
		if err := demo.Play(ctx, p, false); err != nil { // unpaced, so that there is something to see at once
			return err
		}
		where, err := web.Start(p)
		if err != nil {
			return err
		}

		var showing sync.WaitGroup
		showing.Go(func() { showDemo(ctx, p, demoTitle+"\n"+where) })
		for ctx.Err() == nil && err == nil {
			err = demo.Play(ctx, p, true)
		}
		showing.Wait()
		return errors.Join(err, p.Close(pipeline.FlushTime))
	}
}

// showDemo redraws a terminal until ctx ends. Anything else gets the totals once.
func showDemo(ctx context.Context, p *pipeline.Pipeline, title string) {
	if terminal.ScreenOf(os.Stdout).Rows > 0 {
		_ = top.Show(ctx, title, time.Second, p.Gather)
		return
	}
	fmt.Printf("%s\n\n%s", title, terminal.Summary(report.RunOf(p.JobTotals()), terminal.Screen{Rows: summaryRows}))
}
