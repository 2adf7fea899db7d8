package main

import (
	"errors"
	"os"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/gpuexporter/gpu-exporter/internal/library"
)

func installCommand(cmd *kingpin.CmdClause) action {
	bestEffort := cmd.Flag("best-effort",
		"Report a failure but succeed, as an init container must if its pod is to start.").Bool()
	sharedDir := cmd.Flag("shared-dir", "Also make a log folder that every user can write to, inside a pod's own volume.").
		PlaceHolder("DIR").String()
	prefix := cmd.Arg("prefix", "The folder that gets lib and include, such as /usr/local.").Required().String()

	return func(log logging) error {
		err := errors.Join(library.Install(*prefix, version.Version), library.LinkContainers(*prefix, os.Environ()))
		if *sharedDir != "" {
			// A volume's own top may be sticky, and the sidecar could not remove others' files there.
			err = errors.Join(err, os.MkdirAll(*sharedDir, os.ModePerm), os.Chmod(*sharedDir, os.ModePerm))
		}
		if err != nil && *bestEffort {
			log.Error("The workload will run without kernel timers", "cause", err)
			return nil
		}
		return err
	}
}
