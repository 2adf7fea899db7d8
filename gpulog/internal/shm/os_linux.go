package shm

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	setLock  = unix.F_OFD_SETLK
	getLock  = unix.F_OFD_GETLK
	populate = unix.MAP_POPULATE
)

// Allocate reserves part of a file's memory now, so that a full tmpfs is an error and not a later SIGBUS.
func Allocate(file *os.File, offset, bytes int64) error {
	for {
		err := unix.Fallocate(int(file.Fd()), 0, offset, bytes)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
