package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/launch"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

// lastingCost is what a user must know of exact timers in a process that had light ones.
const lastingCost = "some of the cost of exact timers stays until a process ends, even once they are light again: " +
	"about 1 µs a launch on an H100, and more for a CUDA graph"

// lastRecordsWithin is how long after a window of exact timers its last records are waited for. A process takes a
// request within 100 ms, and flushes every 400 ms.
const lastRecordsWithin = 1500 * time.Millisecond

// controller is what the flags of `control` ask for.
type controller struct {
	dirs          []string
	level, timers string
	length        time.Duration
	files         pipeline.Files
}

func controlCommand(cmd *kingpin.CmdClause) action {
	c := &controller{}
	cmd.Flag("dir", "The folder of log files. By default GPULOG_DIR, or else all of this user's.").StringsVar(&c.dirs)
	cmd.Flag("level", "Log from this level up: debug, info, warn, error or off.").StringVar(&c.level)
	cmd.Flag("timers", "light, exact, paused, or on, which ends a pause.").
		EnumVar(&c.timers, "light", "exact", "paused", "on")
	length := cmd.Flag("for", "With --timers exact: how long, after which each process goes back to what it did.")
	durationVar(length.PlaceHolder("DURATION"), &c.length, time.Millisecond)
	recordFlags(cmd, &c.files, "With --for: wait, and save the kernels, copies and regions of that time to a file.")
	memoryFlag(cmd)
	return c.run
}

func (c *controller) run(log logging) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	if len(c.dirs) == 0 {
		c.dirs = launch.OwnFolders()
	}
	if c.files.RecordPath != "" {
		return c.trace(settings, log)
	}

	changed, err := c.request(settings)
	if changed > 0 {
		fmt.Println("Processes changed:", changed)
	}
	return err
}

func (c *controller) settings() (gpulog.Settings, error) {
	s := gpulog.Settings{For: c.length}
	switch {
	case c.length != 0 && c.timers != "exact":
		return s, errors.New("--for needs --timers exact")
	case c.files.RecordPath != "" && c.length == 0:
		return s, errors.New("--record needs --timers exact and --for")
	case c.level == "" && c.timers == "":
		return s, errors.New("give --level, --timers or both")
	}

	if c.level != "" {
		parsed, err := gpulog.ParseLevel(c.level)
		if err != nil {
			return s, err
		}
		s.Level = &parsed
	}
	switch c.timers {
	case "light", "exact":
		s.Exact = new(c.timers == "exact")
	case "on", "paused":
		s.Paused = new(c.timers == "paused")
	}
	return s, s.Check()
}

// request passes the settings on, and returns how many processes got them. It is an error if none did.
func (c *controller) request(settings gpulog.Settings) (total int, err error) {
	for _, dir := range c.dirs {
		changed, dirErr := gpulog.Control(dir, settings)
		total += changed
		err = errors.Join(err, dirErr)
	}
	if total == 0 {
		return 0, errors.Join(err, errors.New("no running process has a log there: give its folder with --dir"))
	}
	if c.timers == "exact" {
		say("%s", lastingCost)
	}
	return total, err
}

// trace records a window of exact timers. It writes nothing to standard output, which may be the recording.
func (c *controller) trace(settings gpulog.Settings, log logging) error {
	interrupted := untilSignal()
	if err := c.files.Open(); err != nil {
		return err
	}
	var tap gpulog.Tap
	defer tap.Close()
	for _, dir := range c.dirs {
		_ = tap.Add(dir) // the request meets the same faults, and reports them
	}

	changed, requestErr := c.request(settings)
	if changed == 0 {
		c.files.Discard()
		return requestErr
	}

	window, cancel := context.WithTimeout(interrupted, c.length+lastRecordsWithin)
	defer cancel()
	traced, err := pipeline.Trace(window, &tap, &c.files, interrupted.Done(), log.Logger)
	if err == nil {
		reportTrace(traced, changed)
	}
	return errors.Join(requestErr, err)
}

func reportTrace(t pipeline.Traced, processes int) {
	say("processes changed: %d; launches recorded: %d", processes, t.Work)
	if t.Dropped > 0 {
		say("the processes dropped %d records: see that an exporter drains their folder", t.Dropped)
	}
	if t.Overwritten > 0 {
		say("%d bytes of records were written over before they were copied: raise GPULOG_HOST_RING", t.Overwritten)
	}
}
