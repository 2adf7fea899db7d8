package pipeline

import (
	"cmp"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// expandName fills in {job}, {host}, {rank} and {pid}.
func expandName(pattern string, own *gpulog.Process) string {
	part := func(value, otherwise string) string { return strings.ReplaceAll(cmp.Or(value, otherwise), "/", "_") }
	return strings.NewReplacer(
		"{job}", part(own.Job(), "nojob"),
		"{host}", part(own.Facts["host"], "nohost"),
		"{rank}", part(own.Rank(), "0"),
		"{pid}", own.Facts["pid"],
	).Replace(pattern)
}

const gzipSuffix = ".gz"

// outputFile is a file being written, compressed if its name ends in .gz.
type outputFile struct {
	file       *os.File
	compressor *gzip.Writer // may be nil
	isNew      bool
	replaced   bool // what the file held is gone
	discarded  bool
}

// createFile opens a file, which its first write replaces. If another process is writing it, this one adds its id to
// the name.
func createFile(path string) (*outputFile, error) {
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	stem, compress := strings.CutSuffix(path, gzipSuffix)

	if isRegular(file) { // and not a pipe or a terminal
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			_ = file.Close()
			return createFile(stem + "." + strconv.Itoa(os.Getpid()) + path[len(stem):])
		}
	}

	f := &outputFile{file: file, isNew: missing != nil}
	if compress {
		f.compressor, _ = gzip.NewWriterLevel(file, gzip.BestSpeed) // fails only on a bad level
	}
	return f, nil
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (f *outputFile) Write(data []byte) (int, error) {
	if f.discarded {
		return len(data), nil
	}
	if !f.replaced && isRegular(f.file) {
		if err := f.file.Truncate(0); err != nil {
			return 0, err
		}
	}
	f.replaced = true

	if f.compressor != nil {
		return f.compressor.Write(data)
	}
	return f.file.Write(data)
}

func (f *outputFile) discard() {
	f.discarded = true
	if f.isNew {
		_ = os.Remove(f.file.Name())
	}
}

func (f *outputFile) Close() error {
	var err error
	if f.compressor != nil && !f.discarded {
		err = f.compressor.Close()
	}
	return errors.Join(err, f.file.Close())
}
