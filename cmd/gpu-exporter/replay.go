package main

import (
	"errors"
	"os"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

// replayFlushTime is long, because a replay is to deliver everything, and nothing waits to kill it.
const replayFlushTime = time.Minute

func replayCommand(cmd *kingpin.CmdClause) action {
	options := pipeline.Options{
		SpansPerSecond: pipeline.Unlimited,
		LinesPerSecond: pipeline.Unlimited,
		LinesTo:        os.Stdout,
		LogXIDs:        true,
	}
	options.Metrics.Expiry = neverExpire
	web := loopbackFlags(cmd)
	metricFlags(cmd, &options.Metrics, shellKernels)
	once := cmd.Flag("once", "End when the files have been sent, instead of serving their metrics.").Bool()
	paths := filesArg(cmd)

	return func(log logging) error {
		options.ServesTotals = !*once
		p := newPipeline(options, log)
		readErr := p.Replay(*paths)

		if !*once && !p.LastFed().IsZero() {
			ctx := untilSignal()
			where, err := web.Start(p)
			if err != nil {
				return errors.Join(readErr, err)
			}
			if readErr != nil {
				say("%v", readErr)
			}
			say("the files have been read; %s; Ctrl-C ends", where)
			<-ctx.Done()
		}

		closeErr := p.Close(replayFlushTime)
		return errors.Join(readErr, closeErr, p.Undelivered())
	}
}
