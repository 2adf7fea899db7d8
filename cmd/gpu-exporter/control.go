package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

func control(cmd *kingpin.CmdClause) action {
	dirs := cmd.Flag("dir", "The folder of log files. By default GPULOG_DIR, or else all of this user's.").Strings()
	level := cmd.Flag("level", "Log from this level up: debug, info, warn, error or off.").String()
	timers := cmd.Flag("timers", "on or paused.").Enum("on", "paused")
	return func(*slog.Logger) (err error) {
		var s gpulog.Settings
		if *level != "" {
			s.Level = new(gpulog.Level)
			*s.Level, err = gpulog.ParseLevel(*level)
		} else if *timers == "" {
			err = errors.New("give --level, --timers or both")
		}
		if err != nil {
			return err
		}
		if *timers != "" {
			s.Paused = new(*timers == "paused")
		}
		named := len(*dirs) > 0
		if !named {
			if *dirs = []string{gpulog.DefaultDir()}; os.Getenv("GPULOG_DIR") == "" {
				runs, _ := filepath.Glob("/dev/shm/gpulog-run-*")
				*dirs = append(*dirs, runs...)
			}
		}
		total := 0
		for _, dir := range *dirs {
			if named || ownedByUser(dir) {
				n, other := gpulog.Control(dir, s)
				total, err = total+n, errors.Join(err, other)
			}
		}
		if total == 0 {
			return errors.Join(err, errors.New("no running process has a log there: give its folder with --dir"))
		}
		fmt.Println("Processes changed:", total)
		return err
	}
}

// ownedByUser keeps root from changing everyone's runs by default.
func ownedByUser(dir string) bool {
	var info syscall.Stat_t
	return syscall.Stat(dir, &info) == nil && (int(info.Uid) == os.Geteuid() || dir == os.Getenv("GPULOG_DIR"))
}
