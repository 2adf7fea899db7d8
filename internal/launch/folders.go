package launch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// A run that is given no folder of log files makes one here, with a name that starts so.
const (
	runParent = "/dev/shm"
	runPrefix = "gpulog-run-"
)

// Folder is a run's folder of log files.
type Folder struct {
	Path string   // absolute, since the command may change its directory
	held *os.File // has the lock on a folder that was made for the run
}

// OpenFolder returns the given folder, or else makes one. It then also removes those that killed runs have left.
func OpenFolder(given string) (Folder, error) {
	if given != "" {
		path, err := filepath.Abs(given)
		return Folder{Path: path}, err
	}

	removeStale()
	for {
		path, err := os.MkdirTemp(runParent, runPrefix)
		if err != nil {
			return Folder{}, err
		}
		held, err := hold(path)
		takenForStale := errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist)
		if !takenForStale { // by a run that is starting too
			return Folder{Path: path, held: held}, err
		}
	}
}

// hold locks a folder until the file is closed or this process dies.
func hold(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		_, err = os.Stat(path) // the last holder may have removed it
	}
	if err != nil {
		_ = dir.Close()
		return nil, err
	}
	return dir, nil
}

// temporary returns the path of a folder that was made for the run, or "".
func (f Folder) temporary() string {
	if f.held == nil {
		return ""
	}
	return f.Path
}

// Remove deletes a folder that was made for the run.
func (f Folder) Remove() {
	removeFolder(f.temporary())
	_ = f.held.Close()
}

// removeFolder tries again if a process that outlives the command adds a file meanwhile.
func removeFolder(path string) {
	const tries = 10
	for range tries {
		if os.RemoveAll(path) == nil {
			return
		}
	}
}

// removeStale removes this user's run folders that no run holds and no exporter drains.
func removeStale() {
	for _, path := range runFolders() {
		_, err := strconv.ParseUint(strings.TrimPrefix(filepath.Base(path), runPrefix), 10, 64)
		if err != nil || !ownedByUser(path) { // a person chose the name, or it is someone else's
			continue
		}
		held, err := hold(path)
		if err != nil {
			continue
		}
		if folder, err := gpulog.OpenFolder(path, nil); err == nil {
			_ = folder.Close()
			removeFolder(path)
		}
		_ = held.Close()
	}
}

func runFolders() []string {
	paths, _ := filepath.Glob(filepath.Join(runParent, runPrefix+"*"))
	return paths
}

// OwnFolders returns those in which this user's workloads log: GPULOG_DIR, or else the usual one and each run's.
func OwnFolders() []string {
	if named := os.Getenv("GPULOG_DIR"); named != "" {
		if _, err := os.Stat(named); err != nil {
			return nil
		}
		return []string{named}
	}

	var own []string
	for _, dir := range append([]string{gpulog.DefaultDir()}, runFolders()...) {
		if ownedByUser(dir) { // so that root does not change everyone's runs by default
			own = append(own, dir)
		}
	}
	return own
}

func ownedByUser(dir string) bool {
	var info syscall.Stat_t
	return syscall.Stat(dir, &info) == nil && int(info.Uid) == os.Geteuid()
}
