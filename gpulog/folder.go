package gpulog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Folder drains the log files in one folder, and removes each when its producer has gone.
type Folder struct {
	dir     string
	log     *slog.Logger
	lock    *os.File
	files   map[string]*mapped
	refused map[string]bool
	arena   *arena
	listed  time.Time
	stats   struct{ open, refused, lost atomic.Int64 }
}

// FolderStats counts a folder's files.
type FolderStats struct {
	Open    int64 // being drained now
	Refused int64 // that could not be read, so far
	Lost    int64 // that the folder's budget refused or removed before they were read, so far
}

// maxFiles is the most log files that are drained at once. The rest wait their turn.
const maxFiles = 4096

// ErrHeld reports a folder that another exporter drains.
var ErrHeld = errors.New("another exporter holds the folder")

// OpenFolder creates dir if need be and takes hold of it. Faults of single files go to log,
// which may be nil.
func OpenFolder(dir string, log *slog.Logger) (*Folder, error) {
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	file, _, err := openPlain(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if err := lock(file, producerByte); err != nil {
		_ = file.Close()
		if errors.Is(err, errLocked) {
			err = ErrHeld
		}
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	share(file, dir)
	return &Folder{
		dir: dir, log: cmp.Or(log, slog.New(slog.DiscardHandler)), lock: file,
		files: map[string]*mapped{}, arena: newArena(),
	}, nil
}

// Stats may be called from any goroutine.
func (f *Folder) Stats() FolderStats {
	return FolderStats{f.stats.open.Load(), f.stats.refused.Load(), f.stats.lost.Load()}
}

// Run drains every interval: sooner when a ring fills fast, and half as often, up to 200 ms, once
// all have been empty for a second. When ctx ends it drains once more,
// and each process that still runs gets a last batch, marked Detached.
func (f *Folder) Run(ctx context.Context, interval time.Duration, sink Sink) {
	// Producers touch their file when it is new and when its host ring is filling.
	// Without a watch, only the interval is left.
	var touched <-chan fsnotify.Event
	var overflow <-chan error
	if w, err := fsnotify.NewBufferedWatcher(256); err == nil {
		defer func() { _ = w.Close() }()
		if w.Add(f.dir) == nil {
			touched, overflow = w.Events, w.Errors
		}
	}
	timer, wait, changed := time.NewTimer(0), interval, true
	defer timer.Stop()
	for last, busy := time.Now(), time.Now(); ; {
		select {
		case <-ctx.Done():
			f.list()
			f.poll(sink, true)
			return
		case event := <-touched:
			changed = changed || event.Op != fsnotify.Chmod
			for len(touched) > 0 {
				changed = (<-touched).Op != fsnotify.Chmod || changed
			}
			time.Sleep(time.Millisecond - time.Since(last))
		case <-overflow:
		case <-timer.C:
		}
		if changed || touched == nil || time.Since(f.listed) > 2*time.Second {
			changed = false
			f.list()
		}
		elapsed := time.Since(last)
		last = time.Now()
		fill, longest := f.poll(sink, false), interval
		if fill > 0 {
			busy = last
		} else if last.Sub(busy) > time.Second { // waking up is all that an idle exporter spends
			longest = max(interval, min(2*interval, 200*time.Millisecond))
		}
		wait = nextWait(wait, elapsed, longest, fill)
		timer.Reset(wait - time.Since(last))
	}
}

// nextWait aims to come back when the busiest ring is an eighth full, and slows down by degrees,
// because a burst is often followed by another.
func nextWait(wait, elapsed, interval time.Duration, fill float64) time.Duration {
	const shortest = 200 * time.Microsecond
	if fill > 0.75 { // it may have been full for a while, so its rate is unknown
		return shortest
	}
	next := min(float64(wait)*1.5, float64(elapsed)/8/max(fill, 1e-9))
	return min(max(time.Duration(next), shortest), interval)
}

// Drain reads every file once.
func (f *Folder) Drain(sink Sink) {
	f.list()
	f.poll(sink, false)
}

func (f *Folder) poll(sink Sink, leaving bool) (fill float64) {
	for name, m := range f.files {
		used, exit, err := m.poll(f.arena, sink, leaving)
		fill = max(fill, used)
		if err != nil {
			f.refuse(name, err)
		} else if exit == Running {
			continue
		}
		if !locked(m.file, producerByte) && exit != Detached {
			if err := os.Remove(m.file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
				f.refuse(name, err)
			}
		}
		m.close()
		delete(f.files, name)
	}
	f.stats.open.Store(int64(len(f.files)))
	return fill
}

// list opens the files that are new.
func (f *Folder) list() {
	f.listed = time.Now()
	entries, _ := os.ReadDir(f.dir) // a folder that has gone has no new files
	refused := f.refused
	f.refused = map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(f.dir, name)
		switch {
		case refused[name]:
			f.refused[name] = true
		case name == lostName:
			f.countLost(path)
		case strings.HasSuffix(name, Extension+tempSuffix):
			removeAbandoned(path)
		case strings.HasSuffix(name, Extension) && f.files[name] == nil && len(f.files) < maxFiles:
			if err := f.open(name, path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errLocked) {
				f.refuse(name, err)
			}
		}
	}
}

func (f *Folder) open(name, path string) error {
	m, err := openMapped(path)
	if err != nil {
		return err
	}
	if err := lock(m.file, readerByte); err != nil { // the program reads its own log
		m.close()
		return err
	}
	f.files[name] = m
	return nil
}

func (f *Folder) refuse(name string, err error) {
	f.refused[name] = true
	if n := f.stats.refused.Add(1); n <= 100 || n%1000 == 0 {
		f.log.Warn("Skipping a log file", "file", filepath.Join(f.dir, name), "cause", err)
	}
}

// countLost passes on the growth of the producers' tally. The lock file keeps how much was passed
// on, so that the next exporter does not count it again.
func (f *Folder) countLost(path string) {
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	var seen [1]int64
	_, _ = f.lock.ReadAt(asBytes(seen[:]), 0) // empty at first
	if n := info.Size() - seen[0]; n > 0 {
		f.stats.lost.Add(n)
		f.log.Warn("The folder was over its budget and logs were lost: raise GPULOG_BUDGET", "logs", n)
		_, _ = f.lock.WriteAt(asBytes([]int64{info.Size()}), 0)
	}
}

// removeAbandoned removes a file whose producer died while preparing it.
func removeAbandoned(path string) {
	file, info, err := openPlain(path, os.O_RDWR)
	if err != nil {
		return
	}
	if time.Since(info.ModTime()) > 2*time.Second && !locked(file, producerByte) {
		_ = os.Remove(path)
	}
	_ = file.Close()
}

// Close lets go of the folder. Files of running producers stay for the next exporter.
func (f *Folder) Close() error {
	for _, m := range f.files {
		m.close()
	}
	clear(f.files)
	return f.lock.Close()
}
