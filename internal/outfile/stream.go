package outfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// resolve follows the symbolic links in a name, even to a file that does not exist yet.
// It stops at the entry of a descriptor, whose link leads to a file that is not ours to replace.
func resolve(name string) (string, error) {
	// The system refuses loops, and links that another user has laid in a shared folder.
	if _, err := os.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}

	for path := name; ; {
		// Dir and Join would take "link/.." for ".", which it need not be.
		folder, base := filepath.Split(path)
		folder, err := realFolder(folder)
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, base)

		target, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			return path, nil
		}
		path = target
		if !filepath.IsAbs(target) {
			path = folder + "/" + target
		}
	}
}

func realFolder(folder string) (string, error) {
	if !filepath.IsAbs(folder) {
		current, err := os.Getwd()
		if err != nil {
			return "", err
		}
		folder = current + "/" + folder
	}
	return filepath.EvalSymlinks(folder)
}

// isDescriptor reports the entry of any process's descriptor, given a path with no links in its folder.
func isDescriptor(path string) bool {
	folder := filepath.Dir(path)
	return folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") && filepath.Base(folder) == "fd"
}

// ownDescriptor returns the number of this process's descriptor that a path stands for.
func ownDescriptor(path string) (fd int, found bool) {
	own, _ := filepath.EvalSymlinks("/dev/fd")
	fd, err := strconv.Atoi(filepath.Base(path))
	if err == nil && filepath.Dir(path) == own {
		return fd, true
	}

	// The job's log may also be named as itself.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	for fd, stream := range map[int]*os.File{unix.Stdout: os.Stdout, unix.Stderr: os.Stderr} {
		if streamInfo, err := stream.Stat(); err == nil && os.SameFile(info, streamInfo) {
			return fd, true
		}
	}
	return 0, false
}

// openStream opens a path unless it is a plain file. A pipe that has no reader yet is a stream, but stays closed.
func openStream(path string) (out *os.File, isStream bool, err error) {
	if fd, found := ownDescriptor(path); found {
		out, err = duplicate(fd)
		return out, true, err
	}

	info, err := os.Stat(path)
	isPlain := err != nil || info.Mode().IsRegular()
	if isPlain && !isDescriptor(path) {
		return nil, false, nil
	}

	isPipe := err == nil && info.Mode().Type() == fs.ModeNamedPipe
	flags := os.O_WRONLY | os.O_APPEND | unix.O_NOCTTY
	if isPipe {
		flags |= unix.O_NONBLOCK
	}
	out, err = os.OpenFile(path, flags, 0)
	if isPipe && errors.Is(err, unix.ENXIO) {
		return nil, true, nil
	}
	return out, true, err
}

// duplicate returns a file that shares a descriptor's offset. With one of its own, it and the job would write over one
// another in a file that was opened with ">".
func duplicate(fd int) (*os.File, error) {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil {
		return nil, err
	}
	closeOnExec, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	wasInherited := closeOnExec == 0 // or else it is one of this program's own
	if !wasInherited || flags&unix.O_ACCMODE == unix.O_RDONLY {
		return nil, unix.EBADF
	}

	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(own), strconv.Itoa(fd)), nil
}

// writeStream appends data. It waits for a pipe's reader.
func (f *File) writeStream(data []byte) error {
	if f.out == nil {
		out, err := os.OpenFile(f.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		f.out = out
	}

	_, _ = f.out.Seek(0, io.SeekEnd) // others may have appended; a pipe has no end to seek
	_, err := f.out.Write(data)
	return err
}
