package main

import (
	"log/slog"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/gpuexporter/gpu-exporter/internal/library"
)

func install(cmd *kingpin.CmdClause) action {
	optional := cmd.Flag("best-effort", "Report a failure but succeed, as an init container must if its pod is to start.").Bool()
	prefix := cmd.Arg("prefix", "The folder that gets lib and include, such as /usr/local.").Required().String()
	return func(log *slog.Logger) error {
		err := library.Install(*prefix, version.Version)
		if err != nil && *optional {
			log.Error("The workload will run without kernel timers", "cause", err)
			return nil
		}
		return err
	}
}
