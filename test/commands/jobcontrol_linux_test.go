package commands

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The keys that a terminal turns into signals.
const (
	ctrlC = "\x03"
	ctrlZ = "\x1a"
)

// shell is an interactive bash on a terminal, in which $RUN is a quiet `run`.
type shell struct {
	t        *testing.T
	keyboard *os.File
	screen   testkit.Buffer
	read     int // bytes of the screen
}

func startShell(t *testing.T) *shell {
	keyboard := testkit.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	testkit.Check(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number := testkit.Must(unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN))(t)
	tty := testkit.Must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	defer tty.Close()

	env := []string{"RUN=" + e2e.Binary(t) + " " + strings.Join(quietRun(), " "), "PS1=prompt>", "HISTFILE=", "LC_ALL=C"}
	bash := testkit.Command(env, "env", "--default-signal", "bash", "--norc", "--noediting", "-ib")
	bash.Stdin = tty
	bash.Stdout = tty
	bash.Stderr = tty
	bash.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	testkit.Check(t, bash.Start())

	s := &shell{t: t, keyboard: keyboard}
	go func() { _, _ = io.Copy(&s.screen, keyboard) }()
	t.Cleanup(func() {
		_ = bash.Process.Signal(syscall.SIGHUP)
		_ = bash.Wait()
		_ = keyboard.Close()
		if t.Failed() {
			t.Log(s.screen.String())
		}
	})
	s.enter("stty -echo; echo quiet$?\n", "quiet0", "prompt>")
	return s
}

// enter types keys, and waits for the screen to show each of the replies in turn.
func (s *shell) enter(keys string, replies ...string) {
	s.t.Helper()
	testkit.Must(s.keyboard.WriteString(keys))(s.t)
	for _, reply := range replies {
		testkit.Eventually(s.t, reply, func() bool { return strings.Contains(s.screen.String()[s.read:], reply) })
		s.read += strings.Index(s.screen.String()[s.read:], reply) + len(reply)
	}
}

func TestCtrlCStopsALoop(t *testing.T) {
	t.Parallel()
	s := startShell(t)
	s.enter(`bash -c 'for i in 1 2; do $RUN sh -c "echo job$i; exec sleep 600"; done'`+"\n", "job1")
	s.enter(ctrlC, "prompt>")
	s.enter("echo code $?\n", "code 130")
}

func TestTheTerminalsKeysWorkWhileTheLibraryIsBuilt(t *testing.T) {
	t.Parallel()
	compiler := testkit.File(t, "cc", "echo compiling >/dev/tty; exec sleep 600")
	dir := t.TempDir()
	s := startShell(t)
	settings := fmt.Sprintf("GPULOG_LIBRARY= XDG_CACHE_HOME=%s TMPDIR=%[1]s CC='sh %s'", dir, compiler)
	s.enter(settings+" $RUN true\n", "compiling")
	s.enter(ctrlZ, "Stopped", "prompt>")
	s.enter("kill -INT %%; fg\n", "prompt>")
}

func TestJobControl(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"alone":            "$RUN cat",
		"in a pipeline":    "$RUN cat | $RUN cat",
		"in its own group": `$RUN perl -e 'setpgrp; exec "cat"'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, "perl")
			s := startShell(t)
			s.enter(command + "\n")
			s.enter("first\n", "first")
			s.enter(ctrlZ, "Stopped", "prompt>")
			s.enter("bg\n", "Stopped") // since it reads the terminal
			s.enter("fg\n", "cat")
			s.enter("second\n", "second")
			s.enter(ctrlC, "prompt>")
			s.enter("echo code $?\n", "code 130")
		})
	}
}
