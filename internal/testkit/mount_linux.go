package testkit

import (
	"fmt"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// MountTmpfs puts an empty tmpfs over a folder, and needs [Root]. Only the calling goroutine sees it, and the commands
// that it starts.
func MountTmpfs(t testing.TB, dir string, mebibytes int) {
	t.Helper()
	Root(t)
	runtime.LockOSThread() // for good, so that the thread and its mounts end with the goroutine
	Check(t, unix.Unshare(unix.CLONE_NEWNS))
	Check(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	Check(t, unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", mebibytes)))
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
}
