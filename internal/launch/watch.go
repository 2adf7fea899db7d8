package launch

import (
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// watchInterval is how often the witness looks at `run`. Only a process's parent is told when it stops.
const watchInterval = 100 * time.Millisecond

// watcher is the witness's own side. Besides posting signals, it acts for `run` on the two that cannot be caught.
type watcher struct {
	events  queue
	run     int
	command *os.Process // nil unless it is running

	followingStop bool // `run` has stopped itself
	leftGroup     bool
}

// Witness is the whole of the witness's process. It returns when `run` has gone.
func Witness() {
	w := &watcher{events: queue(unix.Stdout), run: os.Getppid()}
	_ = unix.SetNonblock(unix.Stdout, true)
	catchSignals(w.events, witnessed)
	claimSIGCONT()
	closeInherited()

	for {
		if !await(unix.Stdin, unix.POLLIN, watchInterval) {
			w.look()
			continue
		}
		var r request
		if _, err := io.ReadFull(os.Stdin, frames.Bytes(frames.One(&r))); err != nil {
			break
		}
		if uint32(r.Kind) >= uint32(requestKinds) { // a fault of ours must not end the job
			w.command = nil
			_, _ = io.Copy(io.Discard, os.Stdin)
			break
		}
		w.serve(r)
	}

	if w.command != nil {
		_ = w.command.Kill()
	}
	removeFolder(os.Getenv(folderVariable))
}

func (w *watcher) serve(r request) {
	switch r.Kind {
	case question:
		postAllSignals()
		w.events.post(event{Kind: answered, Value: r.Value})
	case started:
		w.command, _ = os.FindProcess(int(r.Value))
	case stopping:
		w.followingStop = true
	case continued:
		w.followingStop = false
	case finished:
		w.command = nil
	}
}

func (w *watcher) look() {
	if w.command == nil {
		return
	}
	if !w.leftGroup && tookOwnGroup(w.command.Pid, w.run) { // to get only what the command gets
		w.leftGroup = syscall.Setpgid(0, 0) == nil
		w.events.post(event{Kind: leftGroup})
	}

	// A request that was sent just before the stop explains it.
	if isStopped(w.run) && !await(unix.Stdin, unix.POLLIN, 0) {
		w.matchStop()
	}
}

// matchStop keeps the command from running while `run` is stopped, and `run` from being stopped for nothing.
func (w *watcher) matchStop() {
	pid := w.command.Pid
	switch {
	case w.followingStop:
		if isAwake(pid) || hasEnded(pid) {
			_ = syscall.Kill(w.run, syscall.SIGCONT)
		}
	case isAwake(pid):
		_ = w.command.Signal(syscall.SIGSTOP)
		if !isStopped(w.run) { // the job was continued meanwhile
			_ = w.command.Signal(syscall.SIGCONT)
		}
	}
}
