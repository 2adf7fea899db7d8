package files

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Expand fills {job}, {host}, {rank} and {pid} in a file's name.
func Expand(pattern string, own *gpulog.Process) string {
	part := func(s, otherwise string) string { return strings.ReplaceAll(cmp.Or(s, otherwise), "/", "_") }
	return strings.NewReplacer(
		"{job}", part(own.Job(), "nojob"), "{host}", part(own.Facts["host"], "nohost"),
		"{rank}", part(own.Rank(), "0"), "{pid}", own.Facts["pid"],
	).Replace(pattern)
}

// Output is a file being written, compressed if its name ends in .gz.
type Output struct {
	io.Writer
	Path    string
	closers []io.Closer
}

// Create replaces a file. If another process is writing it, this one adds its id to the name.
func Create(path string) (*Output, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	stem, packed := strings.CutSuffix(path, ".gz")
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			_ = file.Close()
			return Create(stem + "." + strconv.Itoa(os.Getpid()) + path[len(stem):])
		}
		if err := file.Truncate(0); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	if !packed {
		return &Output{file, path, []io.Closer{file}}, nil
	}
	packer, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // fails only on a bad level
	return &Output{packer, path, []io.Closer{packer, file}}, nil
}

// Close finishes the file.
func (o *Output) Close() (err error) {
	for _, c := range o.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}
