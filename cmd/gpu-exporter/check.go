package main

import (
	"os"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/check"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
)

func checkCommand(cmd *kingpin.CmdClause) action {
	dir := cmd.Flag("dir", "The folder of log files.").Default(gpulog.DefaultDir()).String()
	var health healthFlags
	health.define(cmd)
	var devices deviceFlags
	devices.defineForNode(cmd)

	return func(logging) error {
		listsFields := devices.dcgm.countersFile != "" || devices.dcgm.defaultFields
		if listsFields && !health.asked() {
			fields, err := dcgm.Load(devices.dcgm.countersFile, devices.dcgm.defaultFields)
			if err != nil {
				return err
			}
			return fields.List(os.Stdout)
		}

		options := check.Options{
			Dir:          *dir,
			Backend:      devices.backend(dcgm.Set{}, nil),
			Interval:     devices.interval,
			Kubelet:      devices.owners.kubelet,
			NeedsKubelet: devices.owners.kubernetes,
			SidecarURL:   os.Getenv(sidecarURLVariable),
		}
		if health.asked() {
			return health.run(options)
		}
		ok := check.Run(os.Stdout, options)
		if !ok {
			return exitFailed
		}
		return nil
	}
}
