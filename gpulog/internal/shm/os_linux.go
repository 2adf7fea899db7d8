package shm

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	setLock  = unix.F_OFD_SETLK
	getLock  = unix.F_OFD_GETLK
	populate = unix.MAP_POPULATE
)

// Allocate reserves a file's memory now, so that a full tmpfs is an error and not a later SIGBUS.
func Allocate(file *os.File, bytes int64) error { return unix.Fallocate(int(file.Fd()), 0, 0, bytes) }
