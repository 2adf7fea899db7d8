package quda

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/names"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Follower reads each save in a running job's resource folder once. It never writes there.
type Follower struct {
	Dir  string
	Sink gpulog.Sink
	Log  *slog.Logger

	reader      Reader
	files       map[string]*followedFile // by name
	lastWarning string                   // about the folder, so that it is not repeated at each poll
}

type followedFile struct {
	version fileVersion       // at the last poll
	isRead  bool              // that version has been read
	counted [sha256.Size]byte // the hash of the content that last went to the sink
}

type fileVersion struct{ size, modified int64 }

// staleLockAge is how old a lock must be to be taken for one that a crash left behind.
const staleLockAge = time.Minute

// Run polls until ctx ends.
func (f *Follower) Run(ctx context.Context, interval time.Duration) {
	tick := time.Tick(interval)
	for ctx.Err() == nil {
		f.Poll()
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}

	// A job saves as it ends. It takes one poll to see a new file, and another to read it.
	f.Poll()
	f.Poll()
}

// Poll reads the files that have changed and have then stayed the same since the last poll.
// QUDA rewrites files in place, so one that is changing may be half written.
func (f *Follower) Poll() {
	infos := f.regularFiles()
	if slices.ContainsFunc(infos, isHeldLock) {
		return
	}

	// The oldest goes first, so that a series of traces is read in order.
	slices.SortStableFunc(infos, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	present := map[string]*followedFile{}
	for _, info := range infos {
		if hasRecords(info.Name()) {
			present[info.Name()] = f.follow(info)
		}
	}
	f.files = present
}

func (f *Follower) regularFiles() []fs.FileInfo {
	entries, err := os.ReadDir(f.Dir)
	if err != nil && err.Error() != f.lastWarning {
		f.lastWarning = err.Error()
		f.Log.Warn("Cannot read QUDA's folder yet", "cause", err)
	}

	var infos []fs.FileInfo
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(f.Dir, entry.Name())) // jobs often share a tune cache by a link
		if err == nil && info.Mode().IsRegular() {
			infos = append(infos, info)
		}
	}
	return infos
}

// isHeldLock reports a file that shows that QUDA is saving now.
func isHeldLock(info fs.FileInfo) bool {
	isLock := info.Name() == "profile.lock" || info.Name() == "tunecache.lock"
	return isLock && time.Since(info.ModTime()) < staleLockAge
}

// hasRecords is false for the copy of the tune cache that QUDA saves on an error, and for its monitor's readings.
func hasRecords(name string) bool {
	return strings.HasSuffix(name, ".tsv") && name != "tunecache_error.tsv" && !strings.HasPrefix(name, "monitor_")
}

// follow reads a file if it is due, and returns its state.
func (f *Follower) follow(info fs.FileInfo) *followedFile {
	state := f.files[info.Name()]
	if state == nil {
		state = &followedFile{}
	}

	version := fileVersion{size: info.Size(), modified: info.ModTime().UnixNano()}
	switch {
	case version != state.version:
		state.version = version
		state.isRead = false
	case !state.isRead:
		state.isRead = true
		if err := f.read(filepath.Join(f.Dir, info.Name()), state); err != nil {
			f.Log.Warn("A file of QUDA's is not whole", "file", info.Name(), "cause", err)
		}
	}
	return state
}

// read delivers a file, unless its content is what was last delivered.
func (f *Follower) read(path string, state *followedFile) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	sum, fault := dryRun(path, file)
	if sum == state.counted {
		return fault
	}
	// A trace goes on from the rows that it has delivered. Any other file must wait until it is whole,
	// or its rows would count again then.
	isWhole := fault == nil || errors.Is(fault, names.ErrTooMany)
	if !isWhole && !traceNameSyntax.MatchString(path) {
		return fault
	}

	state.counted = sum
	_, err = file.Seek(0, io.SeekStart)
	return errors.Join(err, f.reader.Read(path, text.Reader(file), f.Sink))
}

// dryRun reads a file into no sink, and returns the hash of its content and its first fault.
func dryRun(path string, in io.Reader) ([sha256.Size]byte, error) {
	hash := sha256.New()
	fault := new(Reader).Read(path, text.Reader(io.TeeReader(in, hash)), gpulog.Sinks{})
	return [sha256.Size]byte(hash.Sum(nil)), fault
}
