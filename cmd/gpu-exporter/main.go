// Command gpu-exporter turns kernel timers, logs from inside kernels and NVML readings into
// Prometheus metrics and OpenTelemetry spans and logs.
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
	"github.com/prometheus/common/promslog"
	promslogflag "github.com/prometheus/common/promslog/flag"
	"github.com/prometheus/common/version"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// action runs a command whose flags have been parsed.
type action func(log *slog.Logger) error

var commands = []struct {
	name, help string
	setup      func(*kingpin.CmdClause) action
}{
	{"serve", "Serve the metrics of this host's GPUs and of the workloads that share its folder. This is the default.", serve},
	{"run", "Run a command with kernel timers attached, and print a summary.", run},
	{"demo", "Play a recording from a real GPU through the exporter. It needs no GPU.", playDemo},
	{"top", "Show a running exporter's devices, kernels, regions and drops.", top},
	{"dump", "Write log files, recordings, PyTorch traces or QUDA's files to standard output.", dumpFiles},
	{"replay", "Send files to /metrics and to OTLP.", replay},
	{"check", "Say what works here, and how to mend what does not.", check},
	{"control", "Change the log level of running workloads, or pause their kernel timers.", control},
	{"instrument", "Add the trace generators' probes to PTX.", instrument},
	{"install", "Put libgpulog, its headers, and files for CMake and pkg-config in a folder.", install},
}

// exitCode is an error that has been reported already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func main() {
	if info, ok := debug.ReadBuildInfo(); ok && version.Version == "" {
		version.Version = strings.TrimPrefix(info.Main.Version, "v")
	}
	act, log, err := parse(os.Args[1:])
	if err != nil && slices.Contains(os.Args[1:], "--sidecar") { // if it ended, its pod would never start
		say("%v; going on without the flags that are wrong", err)
		act, log, err = parse(usable(os.Args[1:]))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "gpu-exporter: %s; try --help\n", text.Printable(err.Error()))
		os.Exit(2)
	}
	err = act(log)
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	} else if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, "gpu-exporter:", text.Printable(line))
		}
		os.Exit(1)
	}
}

// usable returns the sidecar's arguments without those that cannot be parsed, so that one bad flag
// does not cost it its folder or its port.
func usable(args []string) []string {
	kept := []string{"serve"}
	for i, arg := range args {
		for _, flag := range [][]string{{arg}, args[i:min(i+2, len(args))]} {
			if _, _, err := parse(slices.Concat(kept, flag)); err == nil && strings.HasPrefix(arg, "-") {
				kept = append(kept, flag...)
				break
			}
		}
	}
	return kept
}

// jsonLogs says whether --log.format asks for JSON, which device log lines then follow.
var jsonLogs bool

func parse(args []string) (action, *slog.Logger, error) {
	app := kingpin.New("gpu-exporter", "Kernel timers, device logs and NVML readings for Prometheus and OpenTelemetry.")
	app.UsageWriter(os.Stdout).Version(version.Print("gpu-exporter")).HelpFlag.Short('h')
	logging := &promslog.Config{}
	promslogflag.AddFlags(app, logging)
	app.Flag("log-format", "").Hidden().Envar("DCGM_EXPORTER_LOG_FORMAT").SetValue(logging.Format)
	debugging := app.Flag("debug", "").Hidden().Envar("DCGM_EXPORTER_DEBUG").Bool()
	actions := map[string]action{}
	for _, c := range commands {
		actions[c.name] = c.setup(app.Command(c.name, c.help))
	}
	app.GetCommand("serve").Default()
	kingpin.EnableFileExpansion = false // an argument of `run` may start with @
	name, err := app.Parse(spellSwitches(args, app))
	if *debugging {
		_ = logging.Level.Set("debug")
	}
	jsonLogs = logging.Format.String() == "json"
	return actions[name], promslog.New(logging), err
}

// spellSwitches turns "--flag=true" and "-k=false", as dcgm-exporter's users write them, into kingpin's forms.
func spellSwitches(args []string, app *kingpin.Application) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" || arg == "run" {
			break
		}
		name, value, _ := strings.Cut(arg, "=")
		for _, f := range append(app.GetCommand("serve").Model().Flags, app.Model().Flags...) {
			if f.IsBoolFlag() && (name == "--"+f.Name || name == "-"+string(f.Short)) && (value == "true" || value == "false") {
				args[i] = map[string]string{"true": "--", "false": "--no-"}[value] + f.Name
			}
		}
	}
	return args
}

// untilSignal returns a context that ends on an interrupt. A second one ends the program.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx
}
