package main

import (
	"errors"
	"log/slog"
	"os"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/gpuexporter/gpu-exporter/internal/library"
)

func install(cmd *kingpin.CmdClause) action {
	optional := cmd.Flag("best-effort", "Report a failure but succeed, as an init container must if its pod is to start.").Bool()
	shared := cmd.Flag("shared-dir", "Also make a log folder that every user can write to, inside a pod's own volume.").PlaceHolder("DIR").String()
	prefix := cmd.Arg("prefix", "The folder that gets lib and include, such as /usr/local.").Required().String()
	return func(log *slog.Logger) error {
		err := library.Install(*prefix, version.Version)
		if *shared != "" { // a volume's own top may be sticky, and the sidecar could not remove others' files there
			err = errors.Join(err, os.MkdirAll(*shared, 0o777), os.Chmod(*shared, 0o777))
		}
		if err != nil && *optional {
			log.Error("The workload will run without kernel timers", "cause", err)
			return nil
		}
		return err
	}
}
