// Package outfile writes the files that a user names on the command line.
//
// A plain file is replaced in one step, once there is something to put in its place. Anything else is a stream, and is
// appended to: a pipe, a device, or a descriptor such as /dev/stdout, whatever that leads to.
package outfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Access says who may read a plain file.
type Access fs.FileMode

// The kinds of access.
const (
	Private Access = 0o600
	Public  Access = 0o644 // less the umask. A file that replaces another has that one's mode and owner
)

const gzipSuffix = ".gz"

// File is an output, which is compressed if its name ends in .gz. It is for one goroutine at a time.
type File struct {
	name     string // as the user knows it
	path     string // with no symbolic links
	rank     string // of this process, if other ranks may be given the same name
	access   Access
	isStream bool

	claim *claim
	out   *os.File // nil until it is written to, unless it is a stream that could be opened at once
	isNew bool     // out replaced nothing

	compressor *gzip.Writer // nil until it is written to
	size       int64        // of what was appended
}

// Open checks that a file can be written. It changes nothing, and does not wait for the reader of a pipe.
// In the pattern, {job}, {host}, {rank} and {pid} are those of own.
func Open(pattern string, own *gpulog.Process, access Access) (*File, error) {
	f := &File{name: expand(pattern, own), access: access}
	if !strings.Contains(pattern, "{rank}") {
		f.rank = own.Rank()
	}

	var err error
	f.path, err = resolve(f.name)
	if err == nil {
		f.out, f.isStream, err = openStream(f.path)
	}
	if err == nil && !f.isStream {
		err = checkWritable(f.path)
	}
	if err != nil {
		return nil, f.explain(err)
	}
	return f, nil
}

func checkWritable(path string) error {
	err := unix.Access(path, unix.W_OK)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	trial, err := createBeside(path, fs.FileMode(Private))
	if err != nil {
		return err
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// createBeside makes a file whose name no pattern such as *.prom or *.txt matches.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	temporary := filepath.Join(filepath.Dir(path), ".gpu-exporter-"+rand.Text())
	return os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
}

// explain puts the user's name for the file in place of any other.
func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: "write", Path: f.name, Err: err}
}

// ErrStalled reports a destination that takes nothing.
var ErrStalled = errors.New("the destination is stalled")

// Stalled returns the error of giving up on the file. It may be called while another goroutine writes.
func (f *File) Stalled() error { return f.explain(ErrStalled) }

// Name returns the file's name, which Claim may have changed.
func (f *File) Name() string { return f.name }

// IsStream reports whether what is written stays written.
func (f *File) IsStream() bool { return f.isStream }

// Same reports whether two files lead to one place.
func (f *File) Same(other *File) bool { return f.path == other.path }

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// Append adds data. Once it has returned, the data can be read even if the process is killed.
func (f *File) Append(data []byte) error {
	if !f.compresses() {
		_, err := (*appender)(f).Write(data)
		return f.explain(err)
	}

	if f.compressor == nil {
		f.compressor, _ = gzip.NewWriterLevel((*appender)(f), gzip.BestSpeed) // fails only on a bad level
	}
	if _, err := f.compressor.Write(data); err != nil {
		return f.explain(err)
	}
	return f.explain(f.compressor.Flush())
}

func (f *File) compresses() bool { return strings.HasSuffix(f.name, gzipSuffix) }

// appender takes the bytes as they go into the file.
type appender File

func (a *appender) Write(data []byte) (n int, err error) {
	f := (*File)(a)
	switch {
	case f.isStream:
		err = f.writeStream(data)
	case f.out == nil:
		err = f.replace(data)
	default:
		_, err = f.out.Write(data)
	}
	if err != nil {
		return 0, err
	}
	f.size += int64(len(data))
	return len(data), nil
}

// Draft puts data after all that was appended to a plain file, in place of the draft before.
// Nothing can be appended afterwards.
func (f *File) Draft(data []byte) error {
	if err := f.endCompression(); err != nil {
		return f.explain(err)
	}

	// A kill in the middle leaves the start of one draft and the end of the other. Compressed, that end could not be read.
	data = f.pack(data, gzip.NoCompression)
	if _, err := f.out.WriteAt(data, f.size); err != nil {
		return f.explain(err)
	}
	return f.explain(f.out.Truncate(f.size + int64(len(data))))
}

// Replace makes data all of a plain file, in one step. A stream has it appended.
func (f *File) Replace(data []byte) error {
	data = f.pack(data, gzip.BestSpeed)
	if f.isStream {
		return f.explain(f.writeStream(data))
	}
	f.restoreFolder()
	return f.explain(f.replace(data))
}

// pack returns data as a gzip member of its own, if the file is compressed.
func (f *File) pack(data []byte, level int) []byte {
	if !f.compresses() {
		return data
	}
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, level) // fails only on a bad level
	_, _ = compressor.Write(data)                        // a buffer takes everything
	_ = compressor.Close()
	return packed.Bytes()
}

// replace makes f.out a file that holds data, under the file's name.
func (f *File) replace(data []byte) error {
	earlier, missing := os.Stat(f.path)
	out, err := createBeside(f.path, fs.FileMode(f.access))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) {
		return f.overwrite(data)
	}
	if err != nil {
		return err
	}
	if missing == nil && f.access == Public {
		copyAccess(out, earlier)
	}

	_, err = out.Write(data)
	if err == nil && os.Rename(out.Name(), f.path) == nil {
		f.isNew = f.isNew || missing != nil
		return f.use(out)
	}
	_ = out.Close()
	_ = os.Remove(out.Name())
	if err != nil {
		return err
	}
	return f.overwrite(data)
}

// copyAccess lets those read a file who could read the earlier one, as far as this user and the file system allow.
func copyAccess(to *os.File, earlier fs.FileInfo) {
	const unchanged = -1
	_ = to.Chmod(earlier.Mode().Perm())
	if owner, ok := earlier.Sys().(*syscall.Stat_t); ok {
		_ = to.Chown(unchanged, int(owner.Gid))
		_ = to.Chown(int(owner.Uid), unchanged)
	}
}

// overwrite is for a file that no other can take the place of: its folder is closed, or it is a mount of its own.
func (f *File) overwrite(data []byte) error {
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fs.FileMode(f.access))
	if err != nil {
		return err
	}
	if f.access == Private {
		_ = out.Chmod(fs.FileMode(Private)) // only its owner can
	}
	_, err = out.Write(data)
	return errors.Join(err, f.use(out))
}

// use closes the file that was written before, and goes on with out, which may be nil.
func (f *File) use(out *os.File) error {
	before := f.out
	f.out = out
	if before == nil {
		return nil
	}
	return before.Close()
}

func (f *File) endCompression() error {
	compressor := f.compressor
	f.compressor = nil
	if compressor == nil {
		return nil
	}
	return compressor.Close()
}

// Close ends the file, and lets other processes have its name.
func (f *File) Close() error {
	written := f.out != nil
	err := errors.Join(f.endCompression(), f.restore(), f.use(nil))
	f.claim.release(written)
	f.claim = nil
	return f.explain(err)
}

// Discard is Close for a file that is not wanted after all. It removes one that replaced nothing.
func (f *File) Discard() {
	if f.isNew {
		_ = os.Remove(f.path)
		_ = f.use(nil)
	}
	f.isNew = false
	f.compressor = nil
	_ = f.Close()
}
