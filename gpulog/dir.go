package gpulog

import (
	"cmp"
	"fmt"
	"os"
	"syscall"
)

// Files in a folder besides the logs.
const (
	lockName   = ".lock" // the exporter holds its first byte
	lostName   = ".lost" // grows by a byte for each log that the folder's budget refused or removed
	tempSuffix = ".tmp"  // a log that is being prepared
)

// DefaultDir returns the folder in which producers and the exporter meet: GPULOG_DIR, or one in
// shared memory that is private to the user.
func DefaultDir() string { return cmp.Or(os.Getenv("GPULOG_DIR"), privateDir()) }

func privateDir() string { return fmt.Sprintf("/dev/shm/gpulog-%d", os.Geteuid()) }

// makeDir creates dir if need be. Anyone can take a name in /dev/shm first, so the default
// folder must prove to be the user's own.
func makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil || dir != privateDir() {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || int(stat(info).Uid) != os.Geteuid() || info.Mode().Perm()&0o077 != 0) {
		return fmt.Errorf("%s is not a private folder of this user: remove it, or set GPULOG_DIR", dir)
	}
	return err
}

func stat(info os.FileInfo) *syscall.Stat_t {
	s, _ := info.Sys().(*syscall.Stat_t)
	return s
}

// openPlain opens a file in a folder that others can write to. It follows no link, waits for no
// pipe, and refuses a second name for a file elsewhere.
func openPlain(path string, flag int) (*os.File, os.FileInfo, error) {
	f, err := os.OpenFile(path, flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o600)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && (!info.Mode().IsRegular() || stat(info).Nlink > 1) {
		err = fmt.Errorf("%s is not a plain file with one name", path)
	}
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// share lets whoever can enter a file's folder use the file, whatever the umask: the folder is
// the boundary, and in a pod the workload and the sidecar are different users.
func share(f *os.File, dir string) {
	if info, err := os.Stat(dir); err == nil {
		_ = f.Chmod(0o600 | info.Mode().Perm()&0o022*3) // fails only on another user's file
	}
}
