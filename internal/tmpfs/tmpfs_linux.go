package tmpfs

import "golang.org/x/sys/unix"

// Holds reports whether path is on a tmpfs.
func Holds(path string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(path, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
}
