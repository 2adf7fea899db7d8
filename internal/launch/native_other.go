//go:build !linux || !cgo

// This is as much of native_linux.go as Go alone can do.

package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

const lastStandardSignal = 31

// ownSignals cannot be told from those that this process causes itself.
var ownSignals = []syscall.Signal{syscall.SIGCHLD, syscall.SIGPIPE, syscall.SIGURG}

func catchSignals(to queue, kind eventKind) {
	signals := make(chan os.Signal, lastStandardSignal)
	for s := syscall.Signal(1); s <= lastStandardSignal; s++ {
		if !signal.Ignored(s) && !slices.Contains(ownSignals, s) { // the command inherits the first, as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		for s := range signals {
			number, _ := s.(syscall.Signal)
			to.post(event{Kind: kind, Value: int32(number)})
		}
	}()
}

func claimSIGCONT() {}

func handlePending() {}

func postAllSignals() {}

func stopBy(syscall.Signal) { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) }

// dieOf returns at once for a signal of which the runtime does not let a program die.
func dieOf(s syscall.Signal) {
	switch s {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM:
		if os.Getpid() != 1 {
			signal.Reset(s)
			_ = syscall.Kill(os.Getpid(), s)
			time.Sleep(time.Second) // another thread may handle it
		}
	}
}

func spawn(args, env []string, events queue, w *witness) (pid int, err error) {
	path, err := exec.LookPath(args[0])
	if errors.Is(err, exec.ErrNotFound) {
		return 0, syscall.ENOENT
	}
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, errors.Unwrap(err)
	}

	events.post(event{Kind: forked})
	attributes := &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}}
	pid, err = syscall.ForkExec(path, args, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #!
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", path}, args[1:]...), attributes)
	}
	if err == nil {
		w.tell(request{Kind: started, Value: int32(pid)})
	}
	return pid, err
}
