package launch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// The exit codes that a shell gives.
const (
	cannotExecute = 126
	notFound      = 127
	killedBy      = 128 // plus the signal
)

// forwarded lists the signals that are meant for the command. Schedulers warn of a time limit with the last four.
var forwarded = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT,
	syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGXCPU,
}

// CatchSignals keeps the command's signals from ending this process. They wait in the channel until [Command.Run].
func CatchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 2*len(forwarded))
	for _, s := range forwarded {
		if !signal.Ignored(s) { // as under nohup, which the command should inherit
			signal.Notify(signals, s)
		}
	}
	return signals
}

// Run runs the command on this process's standard streams, passes signals on to it,
// and returns its exit code as a shell would.
func (c *Command) Run(signals <-chan os.Signal) (code int, started bool) {
	child := exec.Command(c.Args[0], c.Args[1:]...)
	child.Env = append(os.Environ(), c.env...)
	child.Stdin = os.Stdin
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr

	if err := child.Start(); err != nil {
		c.Warn(err.Error())
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return notFound, false
		}
		return cannotExecute, false
	}
	go forward(signals, child.Process)

	_ = child.Wait()
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return killedBy + int(status.Signal()), true
	}
	return child.ProcessState.ExitCode(), true
}

func forward(signals <-chan os.Signal, to *os.Process) {
	for s := range signals {
		fromKeyboard := s == syscall.SIGINT || s == syscall.SIGQUIT
		if fromKeyboard && inForeground() { // the terminal has sent it to the command too
			continue
		}
		_ = to.Signal(s)
	}
}

// inForeground reports whether this process is in its terminal's foreground group.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = tty.Close() }()

	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(syscall.Getpgrp()) // the call fills in only 32 bits
}
