package quda

import (
	"cmp"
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
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Follower reads each save in a resource folder once. It only ever reads.
type Follower struct {
	Dir  string
	Sink gpulog.Sink
	Log  *slog.Logger

	reader Reader
	files  map[string]*followed
	fault  string
}

type followed struct {
	stamp stamp
	read  bool
	sum   [sha256.Size]byte // of what was last counted
}

type stamp struct{ size, modified int64 }

// staleLock is how old a lock must be to be taken for one that a crash left behind.
const staleLock = time.Minute

// Run polls until ctx ends, and then twice more for what a job saved as it ended.
func (f *Follower) Run(ctx context.Context, interval time.Duration) {
	for tick := time.Tick(interval); ctx.Err() == nil; {
		f.Poll()
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
	f.Poll()
	f.Poll()
}

// Poll reads the files that have changed and have then stayed the same since the last poll.
// QUDA rewrites files in place, so one that is changing may be half written.
func (f *Follower) Poll() {
	entries, err := os.ReadDir(f.Dir)
	if err != nil && err.Error() != f.fault {
		f.fault = err.Error()
		f.Log.Warn("Cannot read QUDA's folder yet", "cause", err)
	}
	var infos []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		switch name := entry.Name(); {
		case err != nil || !info.Mode().IsRegular():
		case (name == "profile.lock" || name == "tunecache.lock") && time.Since(info.ModTime()) < staleLock:
			return
		case strings.HasSuffix(name, ".tsv") && name != "tunecache_error.tsv" && !strings.HasPrefix(name, "monitor_"):
			infos = append(infos, info)
		}
	}
	slices.SortStableFunc(infos, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	known := f.files
	f.files = map[string]*followed{}
	for _, info := range infos {
		file, now := cmp.Or(known[info.Name()], &followed{}), stamp{info.Size(), info.ModTime().UnixNano()}
		if f.files[info.Name()] = file; file.stamp != now {
			file.stamp, file.read = now, false
		} else if !file.read {
			file.read = true
			if err := f.read(filepath.Join(f.Dir, info.Name()), file); err != nil {
				f.Log.Warn("A file of QUDA's is not whole", "file", info.Name(), "cause", err)
			}
		}
	}
}

func (f *Follower) read(path string, state *followed) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// A first pass finds whether the file is new, and whether a profile is whole. One that is not
	// counts for nothing, or its rows would count again when it is.
	hash, sum := sha256.New(), state.sum
	err = new(Reader).Read(path, text.Reader(io.TeeReader(file, hash)), gpulog.Sinks{})
	if hash.Sum(sum[:0]); sum == state.sum || err != nil && !numbered.MatchString(path) {
		return err
	}
	state.sum = sum
	_, err = file.Seek(0, io.SeekStart)
	return errors.Join(err, f.reader.Read(path, text.Reader(file), f.Sink))
}
