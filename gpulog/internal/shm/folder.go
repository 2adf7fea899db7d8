// Package shm holds the rules of the folder in which producers and the exporter meet: who may use it, how a file
// there is opened, locked and mapped, and how much the folder may hold.
//
// libgpulog keeps the same rules in C. Other users may be able to write to the folder, so nothing in it is trusted.
package shm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// The names of a folder's files.
const (
	Extension     = ".gpulog"  // ends the name of a log
	TempSuffix    = ".tmp"     // follows that while the log is being prepared
	RemovedSuffix = ".removed" // follows it in the empty file that a producer leaves when its log was removed unread
	LockName      = ".lock"    // the exporter holds a lock on its OwnerByte
	LostName      = ".lost"    // grows by a byte for each log that the folder's budget refused or removed
	turnName      = ".turn"    // a producer locks it while it takes room
)

// runPrefix starts the name of a folder that `gpu-exporter run` makes for one command.
const runPrefix = "gpulog-run-"

// Permission bits.
const (
	privateFolder fs.FileMode = 0o700
	privateFile   fs.FileMode = 0o600
	anyButOwner   fs.FileMode = 0o077
	groupWrite    fs.FileMode = 0o020
	groupUse      fs.FileMode = 0o060
	othersWrite   fs.FileMode = 0o002
	othersUse     fs.FileMode = 0o006
)

// DefaultDir returns GPULOG_DIR, or else a folder in shared memory that is private to the user.
func DefaultDir() string { return cmp.Or(os.Getenv("GPULOG_DIR"), privateDir()) }

func privateDir() string { return fmt.Sprintf("/dev/shm/gpulog-%d", os.Geteuid()) }

func isRunFolder(path string) bool { return strings.HasPrefix(filepath.Base(path), runPrefix) }

// Dir is an open folder. Its methods reach the folder that was opened, whatever its path has come to lead to.
type Dir struct {
	*os.Root
	private bool // it must be the user's own, since anyone can take a name in /dev/shm first
	turn    turn
}

// OpenDir opens a folder as it is.
func OpenDir(path string) (*Dir, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &Dir{Root: root}, nil
}

// ErrRunEnded reports that a run's folder is gone. If a producer made it again, nobody would ever read or remove it.
var ErrRunEnded = errors.New("the `gpu-exporter run` that it belonged to has ended")

// A run that is still alive makes its folder again. A producer gives it this many pauses to do so.
const runPauses = 50

// ProducerDir opens a folder to log to, and creates it if need be.
func ProducerDir(path string) (*Dir, error) {
	dir, err := producerDirNow(path)
	for pauses := 0; errors.Is(err, ErrRunEnded) && pauses < runPauses; pauses++ {
		time.Sleep(exporterPause)
		dir, err = producerDirNow(path)
	}
	return dir, err
}

func producerDirNow(path string) (*Dir, error) {
	if !isRunFolder(path) {
		return makeDir(path, filepath.Clean(path) == privateDir(), nil)
	}
	dir, err := OpenDir(path)
	if isMissing(err) {
		return nil, fmt.Errorf("%s is gone: %w", path, ErrRunEnded)
	}
	return dir, err
}

// ExporterDir opens a folder to drain. If that is missing, it creates it with the owner and mode of earlier, which may
// be nil, so that whoever could log to the folder still can.
func ExporterDir(path string, earlier fs.FileInfo) (*Dir, error) {
	if filepath.Clean(path) == privateDir() || isRunFolder(path) {
		return makeDir(path, true, nil)
	}
	return makeDir(path, false, earlier)
}

func makeDir(path string, private bool, like fs.FileInfo) (*Dir, error) {
	path, err := filepath.Abs(path) // the program may change its directory
	if err != nil {
		return nil, err
	}
	_, err = os.Lstat(path)
	missing := isMissing(err)
	if err := os.MkdirAll(path, privateFolder); err != nil {
		return nil, err
	}

	dir, err := OpenDir(path)
	if err != nil {
		return nil, err
	}
	dir.private = private
	if err := dir.Check(); err != nil {
		_ = dir.Close()
		return nil, err
	}
	if missing && like != nil {
		dir.copyAccess(like)
	}
	return dir, nil
}

// copyAccess gives the folder the owner, group and mode of another, as far as this user may.
func (d *Dir) copyAccess(from fs.FileInfo) {
	const unchanged = -1
	file, err := d.Open(".")
	if err != nil {
		return
	}
	defer file.Close()

	_ = file.Chmod(from.Mode())
	_ = file.Chown(unchanged, int(stat(from).Gid))
	_ = file.Chown(int(stat(from).Uid), unchanged)
}

// Check reports a folder that its path no longer leads to, or that is not as private as it must be.
func (d *Dir) Check() error {
	if err := d.CheckPrivate(); err != nil {
		return err
	}
	statPath := os.Stat
	if d.private {
		statPath = os.Lstat
	}

	opened, openedErr := d.Stat(".")
	atPath, pathErr := statPath(d.Name())
	if openedErr != nil || pathErr != nil || !os.SameFile(opened, atPath) {
		return fmt.Errorf("%s was removed or replaced, or is a link", d.Name())
	}
	return nil
}

// CheckPrivate reports a folder that must be the user's alone, and is not.
func (d *Dir) CheckPrivate() error {
	if !d.private {
		return nil
	}
	info, err := d.Stat(".")
	if err != nil {
		return err
	}
	if !isOwn(info) || info.Mode()&anyButOwner != 0 {
		return fmt.Errorf("%s is not a private folder of this user: remove it, or set GPULOG_DIR", d.Name())
	}
	return nil
}

func isOwn(info fs.FileInfo) bool { return int(stat(info).Uid) == os.Geteuid() }

func stat(info fs.FileInfo) *syscall.Stat_t {
	s, _ := info.Sys().(*syscall.Stat_t)
	return s
}
