package main

import (
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/launch"
)

func controlCommand(cmd *kingpin.CmdClause) action {
	dirs := cmd.Flag("dir", "The folder of log files. By default GPULOG_DIR, or else all of this user's.").Strings()
	level := cmd.Flag("level", "Log from this level up: debug, info, warn, error or off.").String()
	timers := cmd.Flag("timers", "on or paused.").Enum("on", "paused")

	return func(logging) error {
		settings, err := controlSettings(*level, *timers)
		if err != nil {
			return err
		}
		if len(*dirs) == 0 {
			*dirs = launch.OwnFolders()
		}

		total := 0
		for _, dir := range *dirs {
			changed, dirErr := gpulog.Control(dir, settings)
			total += changed
			err = errors.Join(err, dirErr)
		}
		if total == 0 {
			return errors.Join(err, errors.New("no running process has a log there: give its folder with --dir"))
		}
		fmt.Println("Processes changed:", total)
		return err
	}
}

func controlSettings(level, timers string) (gpulog.Settings, error) {
	var s gpulog.Settings
	if level == "" && timers == "" {
		return s, errors.New("give --level, --timers or both")
	}
	if level != "" {
		parsed, err := gpulog.ParseLevel(level)
		if err != nil {
			return s, err
		}
		s.Level = &parsed
	}
	if timers != "" {
		s.Paused = new(timers == "paused")
	}
	return s, nil
}
