package main

import (
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
)

func replay(cmd *kingpin.CmdClause) action {
	web, o := loopbackFlags(cmd), &pipelineOptions{metrics: metricFlags(cmd, 4096), spans: -1, lines: -1, linesTo: os.Stdout}
	once := cmd.Flag("once", "End when the files have been sent, instead of serving their metrics.").Bool()
	paths := cmd.Arg("file", "Files, plain or gzipped.").Required().Strings()
	return func(log *slog.Logger) error {
		o.metrics.Expiry = -1
		p := newPipeline(o, log)
		err := readAll(&files.Reader{Dates: true}, *paths, p)
		if !*once && !p.fed.IsZero() {
			ctx := untilSignal()
			where, other := web.start(server.New(p, log), log)
			if other != nil {
				return errors.Join(err, other)
			} else if err != nil {
				say("%v", err)
			}
			say("the files have been read; %s; Ctrl-C ends", where)
			<-ctx.Done()
		}
		return errors.Join(err, p.close(log, time.Minute), p.unsent())
	}
}
