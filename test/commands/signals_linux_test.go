package commands

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The real-time signals that have a meaning to testdata/signals.c, or to these tests.
const (
	signalYourParent syscall.Signal = 62
	signalYourGroup  syscall.Signal = 63
	lastSignal       syscall.Signal = 64
)

func quietRun(args ...string) []string {
	return runArgs(append([]string{"-q", "--no-device"}, args...)...)
}

// job is a `run` that leads a session, with a command that has printed "ready PID".
type job struct {
	*testkit.Process
	run     int
	command int
	seen    int // signals that expect has checked
}

func startJob(t *testing.T, command ...string) *job {
	cmd := e2e.Command(t, nil, quietRun(command...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p := testkit.Start(t, cmd)
	p.Await(t, "\n")

	j := &job{Process: p, run: cmd.Process.Pid}
	testkit.Must(fmt.Sscanf(p.Out.String(), "ready %d", &j.command))(t)
	return j
}

func signalPrinter(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "signals")
	testkit.Output(t, exec.Command(testkit.Program(t, "cc"), "-o", program, "testdata/signals.c"))
	return program
}

func (j *job) printed() []syscall.Signal {
	var signals []syscall.Signal
	for _, match := range regexp.MustCompile(`\[(\d+)\]`).FindAllStringSubmatch(j.Out.String(), -1) {
		number, _ := strconv.Atoi(match[1])
		signals = append(signals, syscall.Signal(number))
	}
	return signals[j.seen:]
}

// expect checks which signals the command has got since the last call. `run` passes signals on in turn, so any that
// it was going to repeat come before one more.
func (j *job) expect(t *testing.T, what string, want []syscall.Signal) {
	t.Helper()
	testkit.Eventually(t, what, func() bool { return len(j.printed()) >= len(want) })
	kill(t, j.run, lastSignal)
	testkit.Eventually(t, "the last signal", func() bool { return slices.Contains(j.printed(), lastSignal) })

	got := j.printed()
	j.seen += len(got)
	slices.Sort(got)
	testkit.Equal(t, what, got[:len(got)-1], want)
}

func (j *job) witness(t *testing.T) int {
	for _, file := range testkit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", j.run)))(t) {
		for field := range strings.FieldsSeq(testkit.ReadFile(t, file)) {
			if pid, _ := strconv.Atoi(field); pid != j.command {
				return pid
			}
		}
	}
	t.Fatal("no witness")
	return 0
}

func kill(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	testkit.Check(t, syscall.Kill(pid, signal))
}

// stateOf returns a process's state in /proc, or "Z" if it has gone.
func stateOf(pid int) string {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "Z"
	}
	return string(stat[strings.LastIndex(string(stat), ") ")+2])
}

func awaitState(t *testing.T, states string, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		testkit.Eventually(t, "a state of "+states, func() bool { return strings.Contains(states, stateOf(pid)) })
	}
}

// catchable returns all that a C program can catch, but SIGCONT, which would cancel the stop signals.
func catchable() []syscall.Signal {
	const glibcCancel, glibcSetID = 32, 33
	var signals []syscall.Signal
	for s := syscall.SIGHUP; s < signalYourParent; s++ {
		if !slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGCONT, glibcCancel, glibcSetID}, s) {
			signals = append(signals, s)
		}
	}
	return signals
}

func TestEachSignalArrivesOnce(t *testing.T) {
	t.Parallel()
	j := startJob(t, signalPrinter(t))
	witness := j.witness(t)

	for name, targets := range map[string][]int{
		"run alone":                   {j.run},
		"the group":                   {-j.run},
		"each process, run first":     {j.run, witness, j.command},
		"each process, command first": {j.command, witness, j.run},
	} {
		for _, signals := range [][]syscall.Signal{catchable(), {syscall.SIGCONT}} {
			for _, signal := range signals {
				for _, pid := range targets {
					kill(t, pid, signal)
				}
			}
			j.expect(t, "signals to "+name, signals)
		}
	}
}

func TestTheCommandsOwnSignals(t *testing.T) {
	t.Parallel()
	script := `trap 'echo parent got it' USR2; setsid "$@" & echo "run $!" >&2; while ! wait; do :; done`
	args := append([]string{"-c", script, "-", e2e.Binary(t)}, quietRun(signalPrinter(t))...)
	p := testkit.Start(t, exec.Command("bash", args...))
	j := &job{Process: p}
	for label, pid := range map[string]*int{"run": &j.run, "ready": &j.command} {
		p.Await(t, label+" ")
		*pid, _ = strconv.Atoi(regexp.MustCompile(label + ` (\d+)`).FindStringSubmatch(p.Out.String())[1])
	}
	defer kill(t, j.command, syscall.SIGKILL)

	kill(t, j.command, signalYourGroup)
	p.Await(t, "[10]")
	kill(t, j.command, signalYourParent)
	p.Await(t, "parent got it")
	j.expect(t, "signals", []syscall.Signal{syscall.SIGUSR1})
}

func TestTheCommandsLastSignalReachesTheParentOnlyIfItWasMeantTo(t *testing.T) {
	t.Parallel()
	for kill, want := range map[string]string{
		"kill -USR1 $PPID":           "parent got it\nend\n",
		"trap '' USR1; kill -USR1 0": "end\n",
	} {
		script := `trap 'echo parent got it' USR1; setsid "$@"; echo end`
		args := append([]string{"-c", script, "-", e2e.Binary(t)}, quietRun("sh", "-c", kill)...)
		cmd := testkit.Command([]string{"GPULOG_LIBRARY=" + e2e.Library(t)}, "bash", args...)
		testkit.Equal(t, kill, testkit.Output(t, cmd), want)
	}
}

func TestACommandThatMakesItsOwnGroup(t *testing.T) {
	t.Parallel()
	j := startJob(t, signalPrinter(t), "own group")
	term := []syscall.Signal{syscall.SIGTERM}
	kill(t, -j.run, syscall.SIGTERM)
	j.expect(t, "signals to the group", term)

	witness := j.witness(t)
	testkit.Eventually(t, "the witness to leave", func() bool {
		return testkit.Must(syscall.Getpgid(witness))(t) != j.run
	})
	kill(t, -j.run, syscall.SIGTERM)
	j.expect(t, "later signals to the group", term)
	for _, pid := range []int{j.run, witness, j.command} {
		kill(t, pid, syscall.SIGTERM)
	}
	j.expect(t, "signals to each process", term)
}

// Tools that find processes by name must find the witness when they find the command, and not otherwise.
func TestTheWitnessIsNotTakenForTheExporter(t *testing.T) {
	t.Parallel()
	j := startJob(t, "sh", "-c", "echo ready $$; exec sleep 600")
	proc := fmt.Sprint("/proc/", j.witness(t))
	program := testkit.Must(os.Readlink(proc + "/exe"))(t)
	names := program + testkit.ReadFile(t, proc+"/cmdline") + testkit.ReadFile(t, proc+"/comm")
	testkit.Contains(t, names, "sleep 600")
	testkit.Equal(t, "has the exporter's name", strings.Contains(names, "gpu-exporter"), false)
}

// Any other thread could take the signal and post it late, and `run` would stop again with its command.
func TestOneThreadHandlesSIGCONT(t *testing.T) {
	t.Parallel()
	j := startJob(t, signalPrinter(t))
	for name, pid := range map[string]int{"run": j.run, "the witness": j.witness(t)} {
		testkit.Eventually(t, "one such thread in "+name, func() bool { return threadsThatTake(pid, syscall.SIGCONT) == 1 })
	}
}

// threadsThatTake counts the threads of a process that do not block a signal.
func threadsThatTake(pid int, signal syscall.Signal) int {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	count := 0
	for _, file := range files {
		status, _ := os.ReadFile(file)
		_, rest, _ := strings.Cut(string(status), "SigBlk:")
		var blocked uint64
		if _, err := fmt.Sscanf(rest, "%x", &blocked); err == nil && blocked&(1<<(signal-1)) == 0 {
			count++
		}
	}
	return count
}

// It runs alone. If the job is continued just as the witness stops the command, the command gets a second SIGCONT.
func TestStopsGoBothWays(t *testing.T) {
	j := startJob(t, signalPrinter(t))
	for _, c := range []struct{ stop, resume int }{
		{j.run, j.run},
		{j.run, -j.run},
		{-j.run, j.run},
		{-j.run, -j.run},
		{j.command, j.run},
		{j.command, j.command},
	} {
		kill(t, c.stop, syscall.SIGSTOP)
		awaitState(t, "T", j.run, j.command)
		kill(t, c.resume, syscall.SIGCONT)
		awaitState(t, "SR", j.run, j.command)
		j.expect(t, fmt.Sprintf("signals after %+v", c), []syscall.Signal{syscall.SIGCONT})
	}

	kill(t, j.command, syscall.SIGSTOP)
	awaitState(t, "T", j.run)
	kill(t, j.command, syscall.SIGKILL)
	j.Stop(0)
	testkit.Equal(t, "end", j.ProcessState.String(), "signal: killed")
}

func TestAKilledRunLeavesNothing(t *testing.T) {
	t.Parallel()
	start := func() (*job, string) {
		j := startJob(t, "sh", "-c", "echo ready $$ $GPULOG_DIR; exec sleep 600")
		return j, strings.Fields(j.Out.String())[2]
	}
	isGone := func(dir string) bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	}
	_, liveDir := start()

	j, dir := start()
	witness := j.witness(t)
	j.Stop(syscall.SIGKILL)
	awaitState(t, "Z", j.command, witness)
	testkit.Eventually(t, "the folder to go with run", func() bool { return isGone(dir) })

	j, dir = start()
	kill(t, -j.run, syscall.SIGKILL)
	j.Stop(0)
	output(t, quietRun("true")...)
	testkit.Eventually(t, "the next run to remove the folder", func() bool { return isGone(dir) })
	testkit.Equal(t, "a live run's folder is gone", isGone(liveDir), false)
}

func TestRunDiesAsTheCommandDid(t *testing.T) {
	t.Parallel()
	const realTime = 34
	for _, signal := range []syscall.Signal{
		syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGPIPE, realTime,
	} {
		summary := filepath.Join(t.TempDir(), "summary.txt")
		script := fmt.Sprintf("ulimit -c 0; kill -%d $$", signal)
		cmd := e2e.Command(t, nil, quietRun("--summary", summary, "env", "--default-signal", "sh", "-c", script)...)
		_ = cmd.Run()
		testkit.Equal(t, "end", cmd.ProcessState.String(), "signal: "+signal.String())
		testkit.Contains(t, testkit.ReadFile(t, summary), "0 records read")
	}
}

func TestRunAsAContainersFirstProcess(t *testing.T) {
	t.Parallel()
	testkit.Root(t)
	summary := filepath.Join(t.TempDir(), "summary.txt")
	script := `orphan=$(sleep 0 & echo $!); while [ -e /proc/$orphan ]; do sleep 0.01; done; echo reaped; exec sleep 600`
	args := []string{"--pid", "--kill-child", "--mount-proc", e2e.Binary(t)}
	args = append(args, quietRun("--summary", summary, "sh", "-c", script)...)
	p := testkit.Start(t, exec.Command("unshare", args...))
	p.Await(t, "reaped")

	children := testkit.ReadFile(t, fmt.Sprintf("/proc/%d/task/%[1]d/children", p.Process.Pid))
	kill(t, testkit.Must(strconv.Atoi(strings.TrimSpace(children)))(t), syscall.SIGTERM)
	testkit.Equal(t, "exit code", p.Stop(0), 128+15)
	testkit.Contains(t, testkit.ReadFile(t, summary), "0 records read")
}
