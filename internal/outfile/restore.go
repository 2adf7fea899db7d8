package outfile

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Many jobs begin by clearing their output folder. What they removed is put back only at the end, since a job's own
// mkdir would fail on a folder that had come back.

var errReplaced = errors.New("it was removed while it was being written, and another file has its name")

// restoreFolder is not checked: if it fails, so will the file in it.
func (f *File) restoreFolder() { _ = os.MkdirAll(filepath.Dir(f.path), fs.ModePerm) }

// restore gives a plain file that was removed its name again. One that was moved stays where it is.
func (f *File) restore() error {
	if f.isStream || f.out == nil || !wasRemoved(f.out, f.path) {
		return nil
	}

	f.restoreFolder()
	restored, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(f.access))
	if errors.Is(err, fs.ErrExist) {
		return errReplaced
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(restored, io.NewSectionReader(f.out, 0, math.MaxInt64))
	return errors.Join(err, restored.Close())
}

// wasRemoved also looks at the file's path, since not every file system counts links.
func wasRemoved(file *os.File, path string) bool {
	var info unix.Stat_t
	return unix.Fstat(int(file.Fd()), &info) == nil && info.Nlink == 0 && !isAt(file, path)
}
