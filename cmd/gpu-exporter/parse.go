package main

import (
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/promslog"
	promslogflag "github.com/prometheus/common/promslog/flag"
	"github.com/prometheus/common/version"
)

// dcgm-exporter's variables for its own log.
const (
	logFormatVariable = "DCGM_EXPORTER_LOG_FORMAT"
	debugVariable     = "DCGM_EXPORTER_DEBUG"
)

func parse(args []string) (action, logging, error) {
	kingpin.EnableFileExpansion = false // an argument of `run` may start with @
	app := kingpin.New("gpu-exporter", "Kernel timers, device logs and NVML readings for Prometheus and OpenTelemetry.")
	app.UsageWriter(os.Stdout)
	app.Version(version.Print("gpu-exporter"))
	app.HelpFlag.Short('h')

	config := &promslog.Config{}
	promslogflag.AddFlags(app, config)
	app.Flag("log-format", "").Hidden().Envar(logFormatVariable).SetValue(config.Format)
	debugging := app.Flag("debug", "").Hidden().Envar(debugVariable).Bool()

	actions := map[string]action{}
	for _, c := range commands {
		actions[c.name] = c.define(app.Command(c.name, c.help))
	}
	app.GetCommand("serve").Default()

	args = respell(args, app)
	if context, _ := app.ParseContext(args); context != nil && context.SelectedCommand == app.GetCommand("run") {
		app.Interspersed(false) // flags after the name of its command are that command's
	}
	name, err := app.Parse(args)
	if *debugging {
		_ = config.Level.Set("debug")
	}
	log := logging{Logger: promslog.New(config), json: config.Format.String() == "json"}
	return actions[name], log, err
}

// ownArgs returns the arguments up to where another program's may begin.
func ownArgs(args []string) []string {
	end := slices.IndexFunc(args, func(arg string) bool { return arg == "--" || arg == "run" })
	if end < 0 {
		return args
	}
	return args[:end]
}

// usableSidecarArgs returns the sidecar's arguments without those that cannot be parsed, so that one bad flag
// does not cost it its folder or its port.
func usableSidecarArgs(args []string) []string {
	kept := []string{"serve"}
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			continue
		}
		alone := args[i : i+1]
		withValue := args[i:min(i+2, len(args))]
		for _, flag := range [][]string{alone, withValue} {
			if _, _, err := parse(slices.Concat(kept, flag)); err == nil {
				kept = append(kept, flag...)
				break
			}
		}
	}
	return kept
}
