package commands

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// Each script gives the same output and exit code whether $RUN is `env` or `run`.
func TestRunStartsWhatEnvStarts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	setup := exec.Command("sh", "-ec", `mkdir bin denied; echo 'echo ran "$@"' >bin/plain; cp bin/plain denied
		echo '#!/no/interpreter' >bin/broken; chmod +x bin/*`)
	setup.Dir = dir
	testkit.Output(t, setup)
	run := e2e.Binary(t) + " " + strings.Join(quietRun(), " ")

	for name, script := range map[string]string{
		"no #!":                   `$RUN bin/plain 'a b'`,
		"a relative PATH":         `PATH=denied:bin:$PATH $RUN plain`,
		"an empty entry of PATH":  `cd bin; PATH=:$PATH $RUN plain`,
		"no PATH":                 `unset PATH; $RUN echo found`,
		"not executable":          `PATH=denied:$PATH $RUN plain`,
		"a folder":                `$RUN ./bin`,
		"no interpreter":          `$RUN bin/broken`,
		"no name":                 `$RUN ''`,
		"flags":                   `$RUN bin/plain --summary x -q --help -- - '' --sidecar --debug=true @file`,
		"the name it was given":   `$RUN cat /proc/self/cmdline`,
		"descriptors":             `$RUN ls /proc/self/fd 3</dev/null 7>/dev/null`,
		"closed streams":          `$RUN sh -c 'test -e /proc/$$/fd/0 || echo closed' <&-`,
		"process substitution":    `$RUN cat <(echo text)`,
		"limits":                  `ulimit -Sn 200; $RUN cat /proc/self/limits`,
		"ignored signals":         `env --ignore-signal $RUN grep SigIgn /proc/self/status`,
		"blocked signals":         `env --block-signal $RUN grep SigBlk /proc/self/status`,
		"no signals set aside":    `$RUN grep -E 'Sig(Blk|Ign)' /proc/self/status`,
		"a pipeline's early exit": `$RUN yes | head -1; echo ${PIPESTATUS[0]}`,
	} {
		results := map[string]string{}
		for _, runner := range []string{"/usr/bin/env", run} {
			cmd := testkit.Command([]string{"RUN=" + runner, "GPULOG_LIBRARY=" + e2e.Library(t)}, "bash", "-c", script)
			cmd.Dir = dir
			out, _ := cmd.Output()
			results[runner] = string(out) + cmd.ProcessState.String()
		}
		testkit.Equal(t, name, results[run], results["/usr/bin/env"])
	}
}

func TestABadFlagOfRunDoesNotStartASidecar(t *testing.T) {
	fails(t, 2, "--no-such-flag", "run", "--no-such-flag", "echo", "--sidecar")
}

func TestRunKeepsNoPipeOfTheCommandsOpen(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	testkit.Check(t, err)
	defer reader.Close()
	cmd := e2e.Command(t, nil, quietRun("sh", "-c", "echo closing >&4; exec sleep 600 4>&- >&-")...)
	cmd.Stdout = writer
	cmd.ExtraFiles = []*os.File{nil, writer}
	p := testkit.Start(t, cmd)
	testkit.Check(t, writer.Close())

	testkit.Equal(t, "all of the pipe", string(testkit.Must(io.ReadAll(reader))(t)), "closing\n")
	p.Stop(syscall.SIGTERM)
	testkit.Equal(t, "end", p.ProcessState.String(), "signal: terminated")
}

func TestACommandThatCannotStartHarmsNoFile(t *testing.T) {
	t.Parallel()
	earlier := testkit.File(t, "earlier.gpulog", "earlier")
	summary := filepath.Join(t.TempDir(), "summary.txt")
	fails(t, 127, "no-such-program", quietRun("--record", earlier, "--summary", summary, "no-such-program")...)
	testkit.Equal(t, "the earlier file", testkit.ReadFile(t, earlier), "earlier")
	_, err := os.Stat(summary)
	testkit.Equal(t, "no summary is left", os.IsNotExist(err), true)
}

func TestWorkersThatOutliveTheCommandAreNamed(t *testing.T) {
	t.Parallel()
	j := startJob(t, "sh", "-c", "echo ready $$ $GPULOG_DIR; exec sleep 600")
	dir := strings.Fields(j.Out.String())[2]
	facts := gpulog.Facts{"GPULOG_WORKLOAD": "worker"}
	worker := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir, Facts: facts}))(t)
	defer worker.Close()

	j.Stop(syscall.SIGTERM)
	testkit.Contains(t, j.Out.String(), "still running", "worker (pid "+strconv.Itoa(os.Getpid())+")")
	_, err := os.Stat(dir)
	testkit.Equal(t, "the folder is gone", os.IsNotExist(err), true)
}
