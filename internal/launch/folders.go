package launch

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// A run that is given no folder of log files makes one here, with a name that starts so.
const (
	runParent = "/dev/shm"
	runPrefix = "gpulog-run-"
)

// Folder returns a run's folder of log files: the given one, or else a new one, which remove then deletes.
// The path is absolute, since the command may change its directory.
func Folder(given string) (dir string, remove func(), err error) {
	if given != "" {
		dir, err = filepath.Abs(given)
		return dir, func() {}, err
	}
	dir, err = os.MkdirTemp(runParent, runPrefix)
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// OwnFolders returns those in which this user's workloads log: GPULOG_DIR, or else the usual one and each run's.
func OwnFolders() []string {
	if named := os.Getenv("GPULOG_DIR"); named != "" {
		if _, err := os.Stat(named); err != nil {
			return nil
		}
		return []string{named}
	}

	runs, _ := filepath.Glob(filepath.Join(runParent, runPrefix+"*"))
	var own []string
	for _, dir := range append([]string{gpulog.DefaultDir()}, runs...) {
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
