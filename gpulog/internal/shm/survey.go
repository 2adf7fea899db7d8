package shm

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// survey is what some folders hold, against one limit.
type survey struct {
	limit  int64
	bytes  int64
	ended  int64     // of those, in logs whose producers have gone
	oldest *endedLog // the oldest that may be removed, or nil
}

type endedLog struct {
	fs.FileInfo
	folder string
}

func (s *survey) room() int64 { return s.limit - s.bytes }

// survey measures the folder against whichever limit leaves less room.
func (d *Dir) survey(b budget) survey {
	own := survey{limit: b.own}
	own.add(d)
	if b.shared == 0 {
		return own
	}

	all := own
	all.limit = b.shared
	d.eachNeighbour(all.add)
	if all.room() < own.room() {
		return all
	}
	return own
}

func (s *survey) add(d *Dir) {
	drained := d.hasExporter()
	for _, name := range d.List() {
		info, err := d.Lstat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		s.bytes += info.Size()
		if !strings.HasSuffix(name, Extension) || d.isLocked(name, OwnerByte) {
			continue
		}

		s.ended += info.Size()
		older := s.oldest == nil || info.ModTime().Before(s.oldest.ModTime())
		if older && !drained && !d.isLocked(name, ReaderByte) {
			s.oldest = &endedLog{FileInfo: info, folder: d.Name()}
		}
	}
}

// remove reports whether the log has gone.
func (l *endedLog) remove() bool {
	dir, err := OpenDir(l.folder)
	if err != nil {
		return false
	}
	defer dir.Close()

	if err := dir.Remove(l.Name()); err != nil {
		return false
	}
	dir.countLost()
	return true
}

// parent returns the path of the folder that really holds this one.
func (d *Dir) parent() string { return d.Name() + "/.." }

// eachNeighbour visits the user's other folders of logs beside this one: the default one, those of runs, and any that
// an exporter drains.
func (d *Dir) eachNeighbour(visit func(*Dir)) {
	self, err := d.Stat(".")
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(d.parent())
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		other, err := OpenDir(d.parent() + "/" + entry.Name())
		if err != nil {
			continue
		}
		if other.isNeighbourOf(self) {
			visit(other)
		}
		_ = other.Close()
	}
}

func (d *Dir) isNeighbourOf(folder fs.FileInfo) bool {
	info, err := d.Stat(".")
	if err != nil || os.SameFile(info, folder) || stat(info).Dev != stat(folder).Dev || !isOwn(info) {
		return false
	}
	isDefault := filepath.Base(d.Name()) == filepath.Base(privateDir())
	return isDefault || isRunFolder(d.Name()) || d.hasExporter()
}

// fileSystemBytes returns a size of 0 if that is not known.
func (d *Dir) fileSystemBytes() (size, free int64) {
	var fileSystem unix.Statfs_t
	if err := unix.Statfs(d.Name(), &fileSystem); err != nil {
		return 0, 0
	}
	block := uint64(fileSystem.Bsize)
	return int64(fileSystem.Blocks * block), int64(fileSystem.Bavail * block)
}
