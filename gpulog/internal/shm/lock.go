package shm

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Locks on single bytes of a file show who is alive, across PID namespaces. They belong to the open file, so the
// kernel drops them when their holder dies.
const (
	OwnerByte  = 0 // held by a log's producer, and in the lock file by the exporter
	ReaderByte = 1 // held by a log's reader
)

// ErrLocked reports a lock that someone else holds.
var ErrLocked = errors.New("locked")

// Lock takes the lock on one byte, without waiting.
func Lock(file *os.File, offset int64) error {
	err := unix.FcntlFlock(file.Fd(), setLock, &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return ErrLocked
	}
	return err
}

// Locked reports whether someone else holds the lock on one byte. It says yes when it cannot tell, because a holder's
// death must be certain.
func Locked(file *os.File, offset int64) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1}
	err := unix.FcntlFlock(file.Fd(), getLock, &lock)
	return err != nil || lock.Type != unix.F_UNLCK
}

// inUse reports whether a file has an owner or a reader. It too says yes when it cannot tell.
func inUse(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	return Locked(file, OwnerByte) || Locked(file, ReaderByte)
}

// lockWithin is how long a producer may take from creating a file to locking it.
const lockWithin = 2 * time.Second

// RemoveAbandoned removes a log that is being prepared, if its producer has died.
func RemoveAbandoned(path string) {
	file, err := Open(path, os.O_RDWR)
	if err != nil {
		return
	}
	defer file.Close()

	info, err := file.Stat()
	if err == nil && time.Since(info.ModTime()) > lockWithin && !Locked(file, OwnerByte) {
		_ = os.Remove(path)
	}
}
