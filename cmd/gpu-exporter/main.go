// Command gpu-exporter turns kernel timers, logs from inside kernels and NVML readings into
// Prometheus metrics and OpenTelemetry spans and logs.
//
// This package holds only flags and wiring, with a file for each command.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/gpuexporter/gpu-exporter/internal/launch"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// command is one of the program's commands.
type command struct {
	name string
	help string
	// define adds the command's flags, and returns what to do once they have been parsed.
	define func(*kingpin.CmdClause) action
}

type action func(logging) error

// logging is what the flags that all commands share ask for.
type logging struct {
	*slog.Logger
	json bool // device log lines then follow suit
}

var commands = []command{
	{
		name: "serve", define: serveCommand,
		help: "Serve the metrics of this host's GPUs and of the workloads that share its folder. This is the default.",
	},
	{name: "run", define: runCommand, help: "Run a command with kernel timers attached, and print a summary."},
	{name: "demo", define: demoCommand, help: "Play recordings from a real GPU through the exporter. It needs no GPU."},
	{name: "top", define: topCommand, help: "Show a running exporter's verdicts, workloads, ranks and kernels."},
	{
		name: "dump", define: dumpCommand,
		help: "Write log files, recordings, profilers' traces or QUDA's files to standard output.",
	},
	{name: "replay", define: replayCommand, help: "Send files to /metrics and to OTLP."},
	{name: "check", define: checkCommand, help: "Say what works here, and how to mend what does not."},
	{
		name: "control", define: controlCommand,
		help: "Change the log level or the kernel timers of running workloads, or take a full trace of them.",
	},
	{name: "instrument", define: instrumentCommand, help: "Add the trace generators' probes to PTX."},
	{
		name: "install", define: installCommand,
		help: "Put libgpulog, its headers, and files for CMake and pkg-config in a folder.",
	},
}

// exitCode is an error that has been reported already.
type exitCode int

const (
	exitFailed exitCode = 1
	exitUsage  exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func main() {
	if len(os.Args) > 1 && os.Args[1] == launch.WitnessCommand {
		launch.Witness()
		return
	}
	if info, ok := debug.ReadBuildInfo(); ok && version.Version == "" {
		version.Version = strings.TrimPrefix(info.Main.Version, "v")
	}
	os.Exit(int(execute(os.Args[1:])))
}

func execute(args []string) exitCode {
	act, log, err := parse(args)
	if err != nil && slices.Contains(ownArgs(args), "--sidecar") { // if it ended, its pod would never start
		say("%v; going on without the flags that are wrong", err)
		act, log, err = parse(usableSidecarArgs(args))
	}
	if err != nil {
		say("%v; try --help", err)
		return exitUsage
	}

	err = act(log)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return code
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		say("%s", line)
	}
	return exitFailed
}

// say writes one line for a person, to standard error.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "gpu-exporter:", text.Printable(fmt.Sprintf(format, args...)))
}

// untilSignal returns a context that ends on an interrupt. A second one ends the program.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx
}
