//go:build !linux

package shm

import "os"

const (
	setLock  = 90 // Darwin's F_OFD_SETLK
	getLock  = 92 // and its F_OFD_GETLK
	populate = 0
)

// Allocate reserves part of a file's space now, so that a full disk is an error and not a later SIGBUS.
func Allocate(file *os.File, offset, bytes int64) error {
	_, err := file.WriteAt(make([]byte, bytes), offset)
	return err
}
