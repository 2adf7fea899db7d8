package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
)

func playDemo(cmd *kingpin.CmdClause) action {
	web, o := loopbackFlags(cmd), &pipelineOptions{metrics: metricFlags(cmd, 128)}
	o.budgetFlags(cmd)
	return func(log *slog.Logger) error {
		const title = "Demo: a recording from an NVIDIA H100 in a loop, not this machine"
		ctx, p := untilSignal(), newPipeline(o, log)
		err := demo.Play(ctx, p, false) // so that there is something to see at once
		where, other := web.start(server.New(p, log), log)
		if err != nil || other != nil {
			return errors.Join(err, other)
		}
		shown := make(chan struct{})
		go func() {
			defer close(shown)
			if view.ScreenOf(os.Stdout).Rows > 0 {
				view.Live(ctx, os.Stdout, title+"\n"+where, time.Second, p.Gather)
			} else {
				fmt.Printf("%s\n%s\n\n%s", title, where, view.Summary(view.NewTotals(workloadFamilies(p)), 0, view.Screen{Rows: 40}))
			}
		}()
		for ctx.Err() == nil && err == nil {
			err = demo.Play(ctx, p, true)
		}
		<-shown
		return errors.Join(err, p.close(log, flushTime))
	}
}
