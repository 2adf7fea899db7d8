//go:build gpu

package gpu

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/tally"
)

var (
	long = flag.Bool("long", false, "log for two minutes, and make 50 million launches")
	save = flag.String("save", "", "a folder for new recordings")
)

const mib = 1 << 20

func TestMain(m *testing.M) { e2e.Main(m) }

// built returns the path of a file that the Makefile builds.
func built(name string) string { return testkit.Path("build", "gpu", name) }

// builtIfCUDA12 is built for a file that the Makefile may leave out, if it finds no CUDA 12. It skips the test then.
func builtIfCUDA12(t *testing.T, name string) string {
	t.Helper()
	if _, err := os.Stat(built(name)); err != nil {
		t.Skipf("%s was not built: that needs CUDA 12", name)
	}
	return built(name)
}

func script(name string) string { return testkit.Path("test", "gpu", "programs", name) }

// injected returns the environment that attaches timers by hand, and more. They are exact, unless more sets the mode.
func injected(t *testing.T, dir string, more ...string) []string {
	attach := []string{"GPULOG_DIR=" + dir, "CUDA_INJECTION64_PATH=" + e2e.Library(t), "GPULOG_MODE=exact"}
	return append(attach, more...)
}

// inEachMode runs a check under light and under exact timers, side by side.
func inEachMode(t *testing.T, check func(t *testing.T, mode string)) {
	for _, mode := range []string{"light", "exact"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			check(t, mode)
		})
	}
}

// output runs a command that must succeed, and returns all that it wrote.
func output(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	return testkit.Output(t, testkit.Command(env, name, args...))
}

// underRun is e2e.Run for a command line in a slice, with no flags for `run`.
func underRun(t *testing.T, env, command []string) e2e.Result {
	t.Helper()
	return e2e.Run(t, env, append([]string{"--"}, command...)...)
}

// nvidiaSMI returns a query of GPU 0, which prints plain values with commas between them.
func nvidiaSMI(fields string, flags ...string) *exec.Cmd {
	query := []string{"-i", "0", "--format=csv,noheader,nounits", "--query-gpu=" + fields}
	return testkit.Command([]string{"TZ=UTC"}, "nvidia-smi", append(query, flags...)...)
}

// pausable is a program that waits at each pause_at() until it is resumed.
type pausable struct {
	*testkit.Process
	input io.Writer
}

func startPausable(t *testing.T, env []string, program, scenario string) pausable {
	cmd := testkit.Command(env, built(program), scenario)
	input := testkit.Must(cmd.StdinPipe())(t)
	return pausable{Process: testkit.Start(t, cmd), input: input}
}

func (p pausable) resume() { _, _ = io.WriteString(p.input, "\n") }

// recorder is an exporter that records all that it drains.
type recorder struct {
	*e2e.Exporter
	path string
}

func serveRecording(t *testing.T) recorder {
	path := filepath.Join(t.TempDir(), "served"+gpulog.Extension)
	return recorder{Exporter: e2e.Serve(t, nil, "--record", path), path: path}
}

// records ends the exporter once its workloads have ended, and reads its recording.
func (r recorder) records(t *testing.T) *testkit.Records {
	t.Helper()
	r.AwaitSum(t, "gpu_workload_processes", 0)
	r.Stop(syscall.SIGTERM)
	return e2e.Read(t, r.path)
}

// logFile returns the path of the one log in a folder.
func logFile(t *testing.T, dir string) string {
	t.Helper()
	paths := testkit.Must(filepath.Glob(dir + "/*.gpulog"))(t)
	if len(paths) == 0 {
		t.Fatalf("%s has no log", dir)
	}
	return paths[0]
}

// launchesOf adds up the launches of the kernels whose raw names have some text, outside graphs.
func launchesOf(r *testkit.Records, text string) int {
	launches := 0
	for i, work := range r.Work {
		if work.Kind == gpulog.Kernel && work.Graph == 0 && strings.Contains(r.Names[i], text) {
			launches += int(work.Count)
		}
	}
	return launches
}

func graphLaunches(r *testkit.Records) int {
	launches := 0
	for _, work := range r.Work {
		if work.Kind == gpulog.Graph {
			launches += int(work.Count)
		}
	}
	return launches
}

// tallyOf adds up records that are of one process.
func tallyOf(r *testkit.Records) tally.Tally {
	rows := tally.Tally{}
	rows.Consume(&r.Batch)
	return rows
}

// scan reads values from the last line of some output.
func scan(t *testing.T, output string, values ...any) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if _, err := fmt.Sscan(lines[len(lines)-1], values...); err != nil {
		t.Fatalf("%v in %q", err, output)
	}
}

// count returns how often each value occurs.
func count[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, value := range values {
		counts[value]++
	}
	return counts
}
