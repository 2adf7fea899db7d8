package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"github.com/alecthomas/kingpin/v2"
)

// foreignFlag is one of dcgm-exporter's that has no equal here.
type foreignFlag struct {
	name     string
	short    rune
	variable string
	isSwitch bool
	same     string // the value that asks for what happens here anyway, if there is one
	why      string
	refused  bool // since without it other series would be served than the ones that it asks for
}

const (
	noDCGM        = "DCGM is not used: this host's GPUs are read through NVML"
	noDumps       = "there are no debug dumps; --record saves every reading"
	noRebinding   = "GPUs that come and go are followed at the exporter's own pace"
	noContainers  = "no container runtime is asked; gpu_device_process_* name the workloads on each GPU"
	fixedHTTP     = "the limits of the HTTP server are fixed"
	fixedJobFiles = "the first 8 KiB of each file of jobs are read"
)

var foreignFlags = []foreignFlag{
	{
		name: "config-file", variable: "DCGM_EXPORTER_CONFIG_FILE", refused: true,
		why: "give its settings as flags, and its fields in a counters file with -f",
	},
	{
		name: "configmap-data", short: 'm', variable: "DCGM_EXPORTER_CONFIGMAP_DATA", same: "none", refused: true,
		why: "mount the ConfigMap, and name its file with -f",
	},
	{
		name: "container-labels", variable: "DCGM_EXPORTER_CONTAINER_LABELS", isSwitch: true, refused: true,
		why: noContainers,
	},
	{name: "container-runtime-socket", variable: "DCGM_CONTAINER_RUNTIME_SOCKET", why: noContainers},

	{name: "cpu-devices", short: 'p', variable: "DCGM_EXPORTER_CPU_DEVICES_STR", why: "CPUs are not read"},
	{name: "switch-devices", short: 's', variable: "DCGM_EXPORTER_OTHER_DEVICES_STR", why: "NVSwitches are not read"},

	{name: "remote-hostengine-info", short: 'r', variable: "DCGM_REMOTE_HOSTENGINE_INFO", why: noDCGM},
	{name: "fake-gpus", variable: "DCGM_EXPORTER_USE_FAKE_GPUS", isSwitch: true, why: noDCGM},
	{name: "enable-dcgm-log", variable: "DCGM_EXPORTER_ENABLE_DCGM_LOG", isSwitch: true, why: noDCGM},
	{name: "dcgm-log-level", variable: "DCGM_EXPORTER_DCGM_LOG_LEVEL", same: "NONE", why: noDCGM},
	{name: "dcgm-cleanup-timeout", variable: "DCGM_EXPORTER_DCGM_CLEANUP_TIMEOUT", why: noDCGM},
	{name: "watch-max-keep-age", variable: "DCGM_EXPORTER_WATCH_MAX_KEEP_AGE", why: noDCGM},
	{name: "watch-max-keep-samples", variable: "DCGM_EXPORTER_WATCH_MAX_KEEP_SAMPLES", why: noDCGM},
	{
		name: "disable-startup-validate", variable: "DISABLE_STARTUP_VALIDATE", isSwitch: true,
		why: "the exporter always starts without a driver",
	},
	{
		name: "enable-gpu-bind-unbind-watch", variable: "DCGM_EXPORTER_ENABLE_GPU_BIND_UNBIND_WATCH", isSwitch: true,
		why: noRebinding,
	},
	{name: "gpu-bind-unbind-poll-interval", variable: "DCGM_EXPORTER_GPU_BIND_UNBIND_POLL_INTERVAL", why: noRebinding},

	{name: "web-read-timeout", variable: "DCGM_EXPORTER_WEB_READ_TIMEOUT", same: "10s", why: fixedHTTP},
	{name: "web-write-timeout", variable: "DCGM_EXPORTER_WEB_WRITE_TIMEOUT", same: "30s", why: fixedHTTP},
	{name: "max-concurrent-scrapes", variable: "DCGM_EXPORTER_MAX_CONCURRENT_SCRAPES", why: fixedHTTP},
	{
		name: "enable-pprof", variable: "DCGM_EXPORTER_ENABLE_PPROF", isSwitch: true,
		why: "the exporter serves no profile of itself",
	},
	{
		name: "enable-exporter-metrics", variable: "DCGM_EXPORTER_ENABLE_EXPORTER_METRICS", isSwitch: true,
		why: "process_* and gpu_exporter_* are always served, and go_* never",
	},

	{name: "hpc-job-mapping-max-file-bytes", variable: "DCGM_HPC_JOB_MAPPING_MAX_FILE_BYTES", why: fixedJobFiles},
	{name: "hpc-job-mapping-max-job-id-bytes", variable: "DCGM_HPC_JOB_MAPPING_MAX_JOB_ID_BYTES", why: fixedJobFiles},
	{name: "hpc-job-mapping-max-jobs-per-file", variable: "DCGM_HPC_JOB_MAPPING_MAX_JOBS_PER_FILE", why: fixedJobFiles},

	{name: "dump-enabled", variable: "DCGM_EXPORTER_DUMP_ENABLED", isSwitch: true, why: noDumps},
	{name: "dump-compression", variable: "DCGM_EXPORTER_DUMP_COMPRESSION", isSwitch: true, why: noDumps},
	{name: "dump-directory", variable: "DCGM_EXPORTER_DUMP_DIRECTORY", why: noDumps},
	{name: "dump-retention", variable: "DCGM_EXPORTER_DUMP_RETENTION", why: noDumps},
	{name: "dump-min-interval", variable: "DCGM_EXPORTER_DUMP_MIN_INTERVAL", why: noDumps},
	{name: "dump-max-files", variable: "DCGM_EXPORTER_DUMP_MAX_FILES", why: noDumps},
	{name: "dump-max-file-bytes", variable: "DCGM_EXPORTER_DUMP_MAX_FILE_BYTES", why: noDumps},
	{name: "dump-max-total-bytes", variable: "DCGM_EXPORTER_DUMP_MAX_TOTAL_BYTES", why: noDumps},
}

// define completes the flag, which takes any value of its kind.
func (f foreignFlag) define(flag *kingpin.FlagClause) {
	flag.Short(f.short).Envar(f.variable).Hidden()
	if f.isSwitch {
		flag.Bool()
	} else {
		flag.String()
	}
}

func (f foreignFlag) asksForSomething(value string) bool {
	if f.isSwitch {
		return value == strconv.FormatBool(true)
	}
	return value != "" && value != f.same
}

// reviewForeignFlags warns of each that a command was given and can do without, and fails on the others.
func reviewForeignFlags(cmd *kingpin.CmdClause, log *slog.Logger) error {
	var refusals []error
	for _, f := range foreignFlags {
		switch {
		case !f.asksForSomething(cmd.GetFlag(f.name).Model().String()):
		case f.refused:
			refusals = append(refusals, fmt.Errorf("--%s (%s) has no equal here: %s", f.name, f.variable, f.why))
		default:
			log.Warn("Ignoring a setting of dcgm-exporter's", "flag", "--"+f.name, "variable", f.variable, "why", f.why)
		}
	}
	return errors.Join(refusals...)
}
