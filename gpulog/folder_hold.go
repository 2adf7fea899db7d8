package gpulog

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
)

// ErrHeld reports a folder that another exporter drains.
var ErrHeld = errors.New("another exporter holds the folder")

// retakeAfter is how long a running exporter leaves a folder that it has lost alone, and then how often it tries to
// take it. A new lock file would make whoever is still removing the folder fail.
const retakeAfter = 100 * time.Millisecond

// take opens the folder at the path, checks it and locks it.
func (f *Folder) take() error {
	dir, err := shm.ExporterDir(f.path, f.access)
	if err != nil {
		return err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		_ = dir.Close()
		return fmt.Errorf("%s: %w", f.path, err)
	}

	if f.dir != nil {
		_ = f.dir.Close()
	}
	f.dir = dir
	f.lock = lock
	f.noteAccess()
	f.stats.held.Store(true)
	return nil
}

func lockFolder(dir *shm.Dir) (*os.File, error) {
	lock, err := dir.CreateShared(shm.LockName, os.O_RDWR)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shm.LockName, err)
	}
	err = shm.Lock(lock, shm.OwnerByte)
	if errors.Is(err, shm.ErrLocked) {
		err = ErrHeld
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

func (f *Folder) noteAccess() {
	if info, err := f.dir.Stat("."); err == nil {
		f.access = info
	}
}

func (f *Folder) held() bool { return f.lock != nil }

// checkHold lets go of a folder that is no longer the one that was taken. The logs that are open stay so.
func (f *Folder) checkHold() {
	if !f.held() {
		return
	}
	err := f.dir.Check()
	if err == nil && !f.dir.Holds(shm.LockName, f.lock) {
		err = errors.New("its lock file was removed or replaced")
	}
	if err == nil {
		f.noteAccess()
		return
	}

	f.log.Warn("Lost the folder of log files; taking it again", "dir", f.path, "cause", err)
	if f.dir.CheckPrivate() == nil {
		f.list() // a folder that was moved still has its logs
	}
	f.stats.held.Store(false)
	_ = f.lock.Close()
	f.lock = nil
	f.triedAt = time.Now()
}

// retake tries to take a folder that was lost, and warns once of each thing that stands in the way.
func (f *Folder) retake() {
	f.triedAt = time.Now()
	err := f.take()
	switch {
	case err == nil:
		f.obstacle = ""
		f.log.Info("Draining", "dir", f.path)
	case err.Error() != f.obstacle:
		f.obstacle = err.Error()
		f.log.Warn("New workloads have no metrics here until the folder can be used", "cause", err)
	}
}
