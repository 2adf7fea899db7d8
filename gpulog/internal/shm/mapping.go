package shm

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/tmpfs"
)

// Map maps the first bytes of a file, shared and writable.
func Map(file *os.File, bytes int64) ([]byte, error) { return mapWith(file, bytes, 0) }

// MapPopulated is Map with the pages mapped at once, so that a first burst is not slowed by page faults.
func MapPopulated(file *os.File, bytes int64) ([]byte, error) { return mapWith(file, bytes, populate) }

func mapWith(file *os.File, bytes int64, flags int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, int(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|flags)
}

// Unmap undoes a mapping, which may be nil.
func Unmap(memory []byte) { _ = unix.Munmap(memory) }

// Sparse reports whether most of a file on a tmpfs has no memory yet. Reading it through a mapping would allocate all.
func Sparse(path string, info fs.FileInfo) bool {
	const blockBytes = 512 // the unit of stat's count, on every file system
	allocated := stat(info).Blocks * blockBytes
	return info.Size() > 2*allocated && tmpfs.Holds(path)
}

var errCut = errors.New("the file was cut while in use")

// Guard calls use, and returns an error if that touches a mapped page that its file no longer has.
func Guard(use func() error) (err error) {
	before := debug.SetPanicOnFault(true)
	defer debug.SetPanicOnFault(before)

	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if _, isFault := cause.(interface{ Addr() uintptr }); !isFault {
			panic(cause)
		}
		err = errCut
	}()
	return use()
}
