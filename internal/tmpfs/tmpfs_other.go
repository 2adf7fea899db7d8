//go:build !linux

package tmpfs

// Holds reports whether path is on a tmpfs, which only Linux has.
func Holds(string) bool { return false }
