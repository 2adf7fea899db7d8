package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

type job struct {
	pipelineOptions
	drainer
	web         *loopback
	devices     *devices
	nvtx, quiet bool
	command     []string
}

func run(cmd *kingpin.CmdClause) action {
	j := &job{web: loopbackFlags(cmd)}
	cmd.Flag("dir", "The folder of log files. By default the run has its own, in /dev/shm.").StringVar(&j.dir)
	j.intervalFlag(cmd)
	cmd.Flag("nvtx", "Turn NVTX ranges into regions. It makes each CUDA call dearer.").BoolVar(&j.nvtx)
	cmd.Flag("quiet", "Print no address and no summary.").Short('q').BoolVar(&j.quiet)
	j.metrics, j.linesTo = metricFlags(cmd, 4096), os.Stderr // standard output is the command's
	j.metrics.Expiry = -1
	j.budgetFlags(cmd)
	j.outputs.flags(cmd)
	j.devices = deviceFlags(cmd)
	cmd.Arg("command", "The command and its arguments, after --.").Required().StringsVar(&j.command)
	return j.supervise
}

func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "gpu-exporter:", text.Printable(fmt.Sprintf(format, args...)))
}

// supervise runs the command whatever else fails, once its own files could be created.
func (j *job) supervise(log *slog.Logger) error {
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGXCPU} {
		if !signal.Ignored(s) { // as under nohup, which the command should inherit
			signal.Notify(signals, s)
		}
	}
	if err := j.outputs.open(); err != nil {
		return err
	}
	if launcher := filepath.Base(j.command[0]); slices.Contains([]string{"srun", "mpirun", "mpiexec", "orterun", "aprun", "jsrun"}, launcher) {
		say("%s starts processes elsewhere, and this run sees only those that it starts on this node: use `%[1]s gpu-exporter run -- PROGRAM`", launcher)
	}
	ctx, stop := context.WithCancel(context.Background())
	p := newPipeline(&j.pipelineOptions, log)
	p.registry.MustRegister(j.collector())
	_ = j.devices.start(ctx, p, log) // only settings that `run` lacks can make it fail
	if where, err := j.web.start(server.New(p, log), log); err != nil {
		say("not serving metrics: %v", err)
	} else if !j.quiet {
		say("%s", where)
	}

	child := exec.Command(j.command[0], j.command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	var draining sync.WaitGroup
	own, err := j.openOwn(log)
	if err != nil {
		say("nothing is recorded (%v): give --dir a folder on a tmpfs", err)
	} else {
		child.Env = append(os.Environ(), j.attach(p)...)
		draining.Go(func() { j.run(ctx, p, log) })
	}
	code := wait(child, signals)

	stop()
	draining.Wait()
	if own {
		_ = os.RemoveAll(j.dir)
	}
	if err := p.close(log, flushTime); err != nil {
		say("%v", err)
		code = max(code, 1)
	}
	if !j.quiet && child.Process != nil {
		fmt.Fprint(os.Stderr, "\n", view.Summary(view.NewTotals(workloadFamilies(p)), 0, view.Screen{Width: view.ScreenOf(os.Stderr).Width, Rows: 40}))
	}
	return exitCode(code)
}

// openOwn opens the folder, and reports whether it made one that is to be removed.
func (j *job) openOwn(log *slog.Logger) (own bool, err error) {
	if own = j.dir == ""; own {
		j.dir, err = os.MkdirTemp("/dev/shm", "gpulog-run-")
	} else {
		j.dir, err = filepath.Abs(j.dir)
	}
	if err != nil {
		return false, err
	}
	return own, j.open(log)
}

// attach returns the variables that make drivers load libgpulog. Hooks that the user set stay in force.
func (j *job) attach(sink gpulog.Sink) []string {
	env := []string{"GPULOG_DIR=" + j.dir}
	untimed := func(why gpulog.Capture) {
		facts := gpulog.CommandFacts(j.command, os.Environ())
		sink.Consume(&gpulog.Batch{Process: gpulog.NewProcess(facts), Status: gpulog.Status{Capture: why, Exit: gpulog.Clean}})
	}
	path, err := library.Path()
	if err != nil {
		say("kernels are not timed: %v", err)
		untimed(gpulog.Unavailable)
		return env
	}
	foreign := func(variable string) bool {
		return os.Getenv(variable) != "" && filepath.Base(os.Getenv(variable)) != library.Name
	}
	if tool := filepath.Base(j.command[0]); slices.Contains([]string{"ncu", "nv-nsight-cu-cli", "nsys", "compute-sanitizer", "cuda-gdb"}, tool) {
		say("CUDA kernels are not timed, because %s needs the GPU's tracing to itself", tool)
		untimed(gpulog.Yielded)
	} else if foreign("CUDA_INJECTION64_PATH") {
		say("CUDA kernels are not timed, because CUDA_INJECTION64_PATH names another tool: unset it to time them")
		untimed(gpulog.Yielded)
	} else {
		env = append(env, "CUDA_INJECTION64_PATH="+path)
	}
	if j.nvtx && !foreign("NVTX_INJECTION64_PATH") {
		env = append(env, "NVTX_INJECTION64_PATH="+path)
	}
	if layers := os.Getenv("OPENCL_LAYERS"); !strings.Contains(layers, library.Name) {
		env = append(env, "OPENCL_LAYERS="+strings.TrimPrefix(layers+":"+path, ":"))
	}
	return append(env, "GPULOG_LIBRARY="+path)
}

// wait runs a command, passes signals on to it, and returns its exit code as a shell would.
func wait(child *exec.Cmd, signals <-chan os.Signal) int {
	if err := child.Start(); err != nil {
		if say("%v", err); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return 127
		}
		return 126
	}
	go func() {
		for s := range signals {
			if s != syscall.SIGINT && s != syscall.SIGQUIT || !inForeground() { // a terminal sends these to the command too
				_ = child.Process.Signal(s)
			}
		}
	}()
	_ = child.Wait()
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return child.ProcessState.ExitCode()
}

func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = tty.Close() }()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(syscall.Getpgrp())
}
