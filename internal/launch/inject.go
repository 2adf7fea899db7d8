// Package launch runs a command with libgpulog injected, as a shell would run it.
package launch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/facts"
	"github.com/gpuexporter/gpu-exporter/internal/library"
)

// The variables by which drivers are told to load a tool.
const (
	cudaHook   = "CUDA_INJECTION64_PATH"
	nvtxHook   = "NVTX_INJECTION64_PATH"
	openCLHook = "OPENCL_LAYERS" // a list
)

var (
	// profilers need the GPU's tracing to themselves.
	profilers = []string{"ncu", "nv-nsight-cu-cli", "nsys", "compute-sanitizer", "cuda-gdb"}
	// launchers start their processes on other nodes.
	launchers = []string{"srun", "mpirun", "mpiexec", "orterun", "aprun", "jsrun"}
)

// Command is a program to run.
type Command struct {
	Args  []string
	NVTX  bool // turn its NVTX ranges into regions
	Blame bool // mark every launch, so that a crash or a stall names one kernel
	// Timers is "exact" or "light". If it is empty they are exact, unless the environment says otherwise.
	Timers string
	// Warn is told, in a sentence, of whatever will not work.
	Warn func(message string)

	library    string
	libraryErr error

	env     []string       // added to this process's own
	untimed *gpulog.Status // if its CUDA kernels cannot be timed
}

func (c *Command) program() string { return filepath.Base(c.Args[0]) }

// WarnOfLauncher warns if the command is one such as srun, whose processes are mostly out of sight.
func (c *Command) WarnOfLauncher() {
	if slices.Contains(launchers, c.program()) {
		c.Warn(fmt.Sprintf("%s starts processes elsewhere, and this run sees only those that it starts on this node: "+
			"use `%[1]s gpu-exporter run -- PROGRAM`", c.program()))
	}
}

// FindLibrary may take seconds, to build libgpulog. Call it before [Supervise], which would hold back a Ctrl-C, and
// would wait for ever for a compiler that Ctrl-Z had stopped.
func (c *Command) FindLibrary() { c.library, c.libraryErr = library.Path() }

// Inject has drivers load the library that was found into the command, to log to dir.
// Hooks that the user set stay in force.
func (c *Command) Inject(dir string) {
	c.setenv("GPULOG_DIR", dir)
	c.chooseTimers()
	if c.Blame {
		c.setenv("GPULOG_BLAME", "1")
	}
	path := c.library
	if c.libraryErr != nil {
		c.Warn(fmt.Sprint("kernels are not timed: ", c.libraryErr))
		c.untimed = &gpulog.Status{Capture: gpulog.Unavailable, Exit: gpulog.Clean}
		return
	}
	c.setenv("GPULOG_LIBRARY", path)

	if why := c.whyYield(); why != "" {
		c.Warn("CUDA kernels are not timed, because " + why)
		c.untimed = &gpulog.Status{Capture: gpulog.Yielded, Exit: gpulog.Clean}
	} else {
		c.setenv(cudaHook, path)
	}
	if c.NVTX && !namesAnotherTool(nvtxHook) {
		c.setenv(nvtxHook, path)
	}
	if layers := os.Getenv(openCLHook); !strings.Contains(layers, library.Name) {
		c.setenv(openCLHook, strings.TrimPrefix(layers+":"+path, ":"))
	}
}

// chooseTimers sets the timers' mode. The library prefers one that GPULOG_TIMERS names, so a mode that was asked for
// takes the place of that too. A pause at the start goes with either mode, and stays.
func (c *Command) chooseTimers() {
	const modeVariable, timersVariable = "GPULOG_MODE", "GPULOG_TIMERS"
	if c.Timers == "" {
		c.setenv(modeVariable, cmp.Or(os.Getenv(modeVariable), "exact"))
		return
	}

	c.setenv(modeVariable, c.Timers)
	if timers := os.Getenv(timersVariable); timers != "" && timers != "paused" {
		c.setenv(timersVariable, c.Timers)
	}
}

// AddEnv gives the command more variables, each as "NAME=value".
func (c *Command) AddEnv(settings ...string) { c.env = append(c.env, settings...) }

func (c *Command) setenv(name, value string) { c.AddEnv(name + "=" + value) }

// whyYield says which other tool has CUDA's hook, or returns "".
func (c *Command) whyYield() string {
	switch {
	case slices.Contains(profilers, c.program()):
		return c.program() + " needs the GPU's tracing to itself"
	case namesAnotherTool(cudaHook):
		return cudaHook + " names another tool: unset it to time them"
	default:
		return ""
	}
}

func namesAnotherTool(variable string) bool {
	path := os.Getenv(variable)
	return path != "" && filepath.Base(path) != library.Name
}

// ReportUntimed sends the batch that the library would have sent, if [Command.Inject] could not have it loaded.
// The summary and the metrics then say so.
func (c *Command) ReportUntimed(sink gpulog.Sink) {
	if c.untimed != nil {
		process := gpulog.NewProcess(facts.Command{Args: c.Args, Env: os.Environ()}.Facts())
		sink.Consume(&gpulog.Batch{Process: process, Status: *c.untimed})
	}
}
