package shm

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// List returns the names in the folder, or none if it cannot be read.
func (d *Dir) List() []string {
	self, err := d.Open(".")
	if err != nil {
		return nil
	}
	defer self.Close()

	names, _ := self.Readdirnames(0)
	return names
}

var errNotPlain = errors.New("it is not a plain file with one name")

// OpenPlain opens a plain file. It takes no link, waits for no pipe, and refuses a second name for a file elsewhere.
func (d *Dir) OpenPlain(name string, flag int) (*os.File, error) {
	if info, err := d.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errNotPlain
	}
	file, err := d.OpenFile(name, flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, privateFile)
	if err != nil {
		return nil, err
	}

	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular() || stat(info).Nlink > 1:
		err = errNotPlain
	case d.private && !isOwn(info):
		err = errors.New("it is another user's file in a private folder")
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// CreateShared is OpenPlain for a file that may be new. Whoever can write to the folder can use it, whatever the umask.
// The folder is the boundary: in a pod, the workload and the sidecar are different users.
func (d *Dir) CreateShared(name string, flag int) (*os.File, error) {
	folder, err := d.Stat(".")
	if err != nil {
		return nil, err
	}
	file, err := d.OpenPlain(name, flag|os.O_CREATE)
	if err != nil {
		return nil, err
	}

	mode := privateFile
	if folder.Mode()&groupWrite != 0 {
		mode |= groupUse
	}
	if folder.Mode()&othersWrite != 0 {
		mode |= othersUse
	}
	_ = file.Chmod(mode) // fails only on another user's file
	return file, nil
}

// Holds reports whether a name in the folder is that of an open file.
func (d *Dir) Holds(name string, file *os.File) bool {
	named, nameErr := d.Lstat(name)
	opened, fileErr := file.Stat()
	return nameErr == nil && fileErr == nil && os.SameFile(named, opened)
}

// Unreachable reports a log that was removed while no reader had it open, so that none ever will.
func Unreachable(log *os.File) bool {
	info, err := log.Stat()
	return err == nil && stat(info).Nlink == 0 && !Locked(log, ReaderByte)
}

// MarkRemoved leaves word for the exporter of the folder at path that a log was removed unread.
func MarkRemoved(path, name string) error {
	dir, err := producerDirNow(path)
	if err != nil {
		return err
	}
	defer dir.Close()

	mark, err := dir.CreateShared(name+RemovedSuffix, os.O_WRONLY)
	if err != nil {
		return err
	}
	return mark.Close()
}

// countLost adds one to the folder's count of logs that its budget cost.
func (d *Dir) countLost() {
	file, err := d.CreateShared(LostName, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return
	}
	defer file.Close()

	if _, err := file.Write([]byte{0}); err == nil {
		return
	}
	if info, err := file.Stat(); err == nil {
		_ = file.Truncate(info.Size() + 1) // a hole needs no room on a full file system
	}
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
