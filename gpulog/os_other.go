//go:build !linux

package gpulog

import "os"

const populate = 0

// Darwin's numbers for open file description locks.
const (
	setLock = 90
	getLock = 92
)

func allocate(f *os.File, size int64) error {
	_, err := f.Write(make([]byte, size))
	return err
}

// InMemory reports whether dir is on a tmpfs, the only place that a GPU can write to.
func InMemory(string) bool { return false }
