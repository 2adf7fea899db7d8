package shm

import (
	"errors"
	"os"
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

// isLocked is Locked for a file that is not open.
func (d *Dir) isLocked(name string, offset int64) bool {
	file, err := d.OpenPlain(name, os.O_RDONLY)
	if err != nil {
		return !isMissing(err)
	}
	defer file.Close()
	return Locked(file, offset)
}

func (d *Dir) hasExporter() bool { return d.isLocked(LockName, OwnerByte) }

// lockWithin is how long a producer may take from creating a file to locking it.
const lockWithin = 2 * time.Second

// RemoveAbandoned removes a log that is being prepared, if its producer has died.
func (d *Dir) RemoveAbandoned(name string) {
	file, err := d.OpenPlain(name, os.O_RDWR)
	if err != nil {
		return
	}
	defer file.Close()

	info, err := file.Stat()
	if err == nil && time.Since(info.ModTime()) > lockWithin && !Locked(file, OwnerByte) {
		_ = d.Remove(name)
	}
}

const (
	turnPatience = 2 * time.Second
	turnPoll     = time.Millisecond
)

// turn keeps producers from finding the same room at once. A stopped process or another user could hold its
// lock for ever, so after a while a producer goes ahead without it, and does not wait again until it has found it free.
type turn struct {
	locked   *os.File // nil if it could not be opened, and the calls then fail at once
	deadline time.Time
	stuck    bool // the last wait for it was given up
}

// begin readies the turn for one request.
func (t *turn) begin(locked *os.File) {
	t.locked = locked
	t.deadline = time.Now()
	if !t.stuck {
		t.deadline = t.deadline.Add(turnPatience)
	}
}

func (t *turn) flock(how int) error { return unix.Flock(int(t.locked.Fd()), how) }

func (t *turn) take() {
	for {
		t.stuck = errors.Is(t.flock(unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
		if !t.stuck || !time.Now().Before(t.deadline) {
			return
		}
		time.Sleep(turnPoll)
	}
}

func (t *turn) end() { _ = t.flock(unix.LOCK_UN) }

func (t *turn) close() {
	t.end() // a child that is being started has a copy of the descriptor
	_ = t.locked.Close()
}
