package fake

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// scenario is one run of a C program.
type scenario struct {
	program string // plain, if it is empty
	name    string
	args    []string
	script  string // for the fakes. A scenario that has one is skipped on a GPU.
	env     []string
}

// reports are the lines "NAME: NUMBER" that a scenario prints.
type reports map[string]int64

func parseReports(output string) reports {
	all := reports{}
	for line := range strings.Lines(output) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if value, err := strconv.ParseInt(text, 10, 64); err == nil {
			all[name] = value
		}
	}
	return all
}

// libraryPath returns the folders of the driver, NVML and CUPTI.
func libraryPath(t *testing.T) string {
	t.Helper()
	if !*onGPU {
		return filepath.Dir(built(t, driver)) + ":" + filepath.Dir(built(t, cupti13))
	}
	toolkit := cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda")
	folders, _ := filepath.Glob(filepath.Join(toolkit, "targets", "*", "lib"))
	folders = append(folders, filepath.Join(toolkit, "extras", "CUPTI", "lib64"), "/usr/local/nvidia/lib64")
	if inherited := os.Getenv("LD_LIBRARY_PATH"); inherited != "" {
		folders = slices.Insert(folders, 0, inherited)
	}
	return strings.Join(folders, ":")
}

func (s scenario) environment(t *testing.T) []string {
	t.Helper()
	if s.script != "" {
		fakesOnly(t)
	}
	env := []string{
		"LD_LIBRARY_PATH=" + libraryPath(t),
		"GPULOG_LIBRARY=" + e2e.Library(t),
		"GPULOG_MODE=exact",
		"FAKE_SCRIPT=" + s.script,
		"TSAN_OPTIONS=halt_on_error=1 atexit_sleep_ms=0",
	}
	return append(env, s.env...)
}

func (s scenario) command(t *testing.T) []string {
	t.Helper()
	command := append([]string{built(t, cmp.Or(s.program, plain)), s.name}, s.args...)
	if *sanitizer == "" {
		return command
	}
	// The sanitizers' fixed mappings can collide with a randomised address space.
	return append([]string{"setarch", "-R"}, command...)
}

// alone returns the scenario's command with nothing injected.
func (s scenario) alone(t *testing.T) *exec.Cmd {
	t.Helper()
	command := s.command(t)
	return testkit.Command(s.environment(t), command[0], command[1:]...)
}

// injected returns its command as a sidecar would run it, with the log in dir.
func (s scenario) injected(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	cmd := s.alone(t)
	cmd.Env = append(cmd.Env, "GPULOG_DIR="+dir, "CUDA_INJECTION64_PATH="+e2e.Library(t))
	return cmd
}

// result is what a scenario left under `gpu-exporter run`.
type result struct {
	e2e.Result
	reports reports
}

// try runs the scenario under `gpu-exporter run` with some flags.
func (s scenario) try(t *testing.T, flags ...string) result {
	t.Helper()
	r := e2e.Try(t, s.environment(t), slices.Concat(flags, []string{"--quiet", "--"}, s.command(t))...)
	return result{Result: r, reports: parseReports(r.Stdout)}
}

// run is try for a scenario that must succeed.
func (s scenario) run(t *testing.T, flags ...string) result {
	t.Helper()
	r := s.try(t, flags...)
	if r.Code != 0 {
		t.Fatalf("exit code %d", r.Code)
	}
	return r
}

// session is a scenario that runs beside `gpu-exporter serve`.
type session struct {
	*e2e.Exporter
	program *testkit.Process
	input   io.Writer
}

// serve starts an exporter with some flags, and then the scenario.
func (s scenario) serve(t *testing.T, flags ...string) session {
	t.Helper()
	if s.script != "" {
		fakesOnly(t)
	}
	exporter := e2e.Serve(t, nil, flags...)
	cmd := s.injected(t, exporter.Dir)
	input := testkit.Must(cmd.StdinPipe())(t)
	return session{Exporter: exporter, program: testkit.Start(t, cmd), input: input}
}

// serveAndRecord is serve with a recording. The function that it returns stops the exporter, and reads that.
func (s scenario) serveAndRecord(t *testing.T) (session, func() result) {
	t.Helper()
	recording := filepath.Join(t.TempDir(), "recording")
	served := s.serve(t, "--record", recording)
	return served, func() result {
		served.Stop(syscall.SIGTERM)
		return recorded(t, recording)
	}
}

// recorded returns what a file holds.
func recorded(t *testing.T, file string) result {
	t.Helper()
	return result{Result: e2e.Result{Records: e2e.Read(t, file)}}
}

// answer lets a scenario go on that waits for the test.
func (s session) answer() { _, _ = io.WriteString(s.input, "\n") }

// finish waits until the scenario has succeeded and the exporter has read all of its log.
func (s session) finish(t *testing.T) reports {
	t.Helper()
	if code := s.program.Stop(0); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	testkit.Eventually(t, "the log to be drained", func() bool {
		logs, _ := filepath.Glob(filepath.Join(s.Dir, "*"+gpulog.Extension))
		return len(logs) == 0
	})
	s.AwaitSum(t, "gpu_workload_processes", 0)
	return parseReports(s.program.Out.String())
}

// each runs a test for each case, all in parallel.
func each[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// caseName returns the name of the case that each is running, with underscores for its spaces.
func caseName(t *testing.T) string { return filepath.Base(t.Name()) }
