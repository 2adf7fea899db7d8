package gpulog

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	setLock  = unix.F_OFD_SETLK
	getLock  = unix.F_OFD_GETLK
	populate = unix.MAP_POPULATE // so that a first burst is not slowed by page faults
)

// allocate reserves a file's memory now, so that a full tmpfs is an error and not a later SIGBUS.
func allocate(f *os.File, size int64) error { return unix.Fallocate(int(f.Fd()), 0, 0, size) }

// InMemory reports whether dir is on a tmpfs, the only place that a GPU can write to.
func InMemory(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
}
