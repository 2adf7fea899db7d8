package outfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A claim keeps other processes from a name. It is a hidden file beside the output, which is locked while the output
// is being written, and holds the writer's rank. It stays behind to keep the other ranks off for good, unless the rank
// is the first: an output with no such file counts as that one's.
type claim struct {
	lock     *os.File
	isOutput bool // lock is the output itself, since nothing can be made beside it
	rank     string
	before   string // what lock held
}

const (
	firstRank = "0"
	// running follows the rank until its output exists. Some cluster file systems show a lock only on its own node.
	running = " running"
)

func lockPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock")
}

func readLock(path string) string {
	content, _ := os.ReadFile(lockPath(path))
	return string(content)
}

// isAnothers reports whether the output at path belongs to a rank other than the given one, which may be "" for none.
func isAnothers(path, rank string) bool {
	owner, runs := strings.CutSuffix(readLock(path), running)
	hasOwner := hasContent(path) || runs && owner != ""
	return rank != "" && hasOwner && cmp.Or(owner, firstRank) != rank
}

// claimPath reports whether a path is free, and claims it if so. Where that cannot be known, it is free, with no claim.
func claimPath(path, rank string) (_ *claim, free bool) {
	if isAnothers(path, rank) { // asked before locking too, so that its owner does not find it locked
		return nil, false
	}

	const flags = os.O_RDWR | unix.O_NOFOLLOW
	lock, err := os.OpenFile(lockPath(path), flags|os.O_CREATE|os.O_EXCL, 0o644)
	existed := errors.Is(err, fs.ErrExist)
	if existed {
		lock, err = os.OpenFile(lockPath(path), flags, 0)
	}
	switch {
	case existed && errors.Is(err, fs.ErrNotExist): // its holder has just ended
		return claimPath(path, rank)
	case err != nil:
		return claimOutput(path)
	}

	c := &claim{lock: lock, rank: rank, before: readLock(path)}
	beingMade := existed && c.before == "" && isFresh(lock)
	if beingMade || !tryLock(lock) || !isAt(lock, lock.Name()) {
		_ = lock.Close()
		return nil, false
	}
	if isAnothers(path, rank) {
		c.release(false)
		return nil, false
	}
	c.write(rank + running)
	return c, true
}

// isFresh tells a lock that its maker is about to fill from one that a crash or a full disk has left empty.
func isFresh(lock *os.File) bool {
	info, err := lock.Stat()
	return err == nil && time.Since(info.ModTime()) < time.Minute
}

func claimOutput(path string) (_ *claim, free bool) {
	output, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, true
	}
	if !tryLock(output) {
		_ = output.Close()
		return nil, false
	}
	return &claim{lock: output, isOutput: true}, true
}

// tryLock is false only if another holds the lock. Not every file system has locks.
func tryLock(file *os.File) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// isAt is false for a file that was removed from a path after it had been opened.
func isAt(file *os.File, path string) bool {
	opened, _ := file.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(opened, named)
}

// write is not checked: if it fails, so will the output beside it.
func (c *claim) write(content string) {
	_, _ = c.lock.WriteAt([]byte(content), 0)
	_ = c.lock.Truncate(int64(len(content)))
}

// release ends a claim, which may be nil. If the output was not written, it stays whose it was.
func (c *claim) release(written bool) {
	if c == nil {
		return
	}
	owner := strings.TrimSuffix(c.before, running)
	if written {
		owner = c.rank
	}

	switch {
	case c.isOutput:
	case !isAt(c.lock, c.lock.Name()): // it went with its folder, and the name may be another's lock by now
	case owner == "" || owner == firstRank:
		_ = os.Remove(c.lock.Name())
	default:
		c.write(owner)
	}
	_ = c.lock.Close()
}
