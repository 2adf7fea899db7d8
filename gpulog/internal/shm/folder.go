// Package shm holds the rules of the folder in which producers and the exporter meet: who may use it, how a file
// there is opened, locked and mapped, and how much the folder may hold.
//
// libgpulog keeps the same rules in C. Other users may be able to write to the folder, so nothing in it is trusted.
package shm

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// The names of a folder's files.
const (
	Extension  = ".gpulog" // ends the name of a log
	TempSuffix = ".tmp"    // follows that while the log is being prepared
	LockName   = ".lock"   // the exporter holds a lock on its OwnerByte
	LostName   = ".lost"   // grows by a byte for each log that the folder's budget refused or removed
)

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

// MakeDir creates dir if need be. Anyone can take a name in /dev/shm first, so the private folder must prove to be the
// user's own.
func MakeDir(dir string) error {
	if err := os.MkdirAll(dir, privateFolder); err != nil {
		return err
	}
	if dir != privateDir() {
		return nil
	}

	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	ours := int(stat(info).Uid) == os.Geteuid()
	private := info.Mode()&anyButOwner == 0
	if !info.IsDir() || !ours || !private {
		return fmt.Errorf("%s is not a private folder of this user: remove it, or set GPULOG_DIR", dir)
	}
	return nil
}

func stat(info fs.FileInfo) *syscall.Stat_t {
	s, _ := info.Sys().(*syscall.Stat_t)
	return s
}

// Open opens a plain file. It follows no link, waits for no pipe, and refuses a second name for a file elsewhere.
func Open(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, privateFile)
	if err != nil {
		return nil, err
	}

	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || stat(info).Nlink > 1) {
		err = fmt.Errorf("%s is not a plain file with one name", path)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// Share lets whoever can write to dir use a file in it, whatever the umask. The folder is the boundary: in a pod, the
// workload and the sidecar are different users.
func Share(file *os.File, dir string) {
	info, err := os.Stat(dir)
	if err != nil {
		return
	}

	mode := privateFile
	if info.Mode()&groupWrite != 0 {
		mode |= groupUse
	}
	if info.Mode()&othersWrite != 0 {
		mode |= othersUse
	}
	_ = file.Chmod(mode) // fails only on another user's file
}
