package gpulog

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Locks on single bytes of a log file show who is alive, across PID namespaces.
// They belong to the open file, so the kernel drops them when their holder dies.
const (
	producerByte = 0
	readerByte   = 1
)

var errLocked = errors.New("locked")

func lock(f *os.File, offset int64) error {
	err := unix.FcntlFlock(f.Fd(), setLock, &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return errLocked
	}
	return err
}

// locked says yes when it cannot tell, because a holder's death must be certain.
func locked(f *os.File, offset int64) bool {
	l := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1}
	return unix.FcntlFlock(f.Fd(), getLock, &l) != nil || l.Type != unix.F_UNLCK
}
