package gpulog

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
)

// Extension ends the name of a log file.
const Extension = shm.Extension

// DefaultDir returns the folder in which producers and the exporter meet: GPULOG_DIR, or else one in shared memory
// that is private to the user.
func DefaultDir() string { return shm.DefaultDir() }

// Folder drains the log files in one folder, and removes each when its producer has gone. If the folder is removed or
// replaced, it takes it again.
type Folder struct {
	path  string
	log   *slog.Logger
	arena *arena

	dir      *shm.Dir    // the one that was last taken
	access   fs.FileInfo // its owner and mode
	lock     *os.File    // nil while the folder is not held
	triedAt  time.Time   // when it was last lost, or tried for
	obstacle string      // why that try failed

	files    map[string]*mappedLog // by name
	refused  map[string]bool       // the names that are not tried again
	listedAt time.Time
	watch    folderWatch // only during Run

	lost    []LostFiles     // that no sink has been told of yet
	removed map[string]bool // the names that were counted as removed
	counter fs.FileInfo     // the producers' count of lost logs, when it was last read

	stats struct {
		held                atomic.Bool
		open, refused, lost atomic.Int64
	}
}

// FolderStats is the state of a folder.
type FolderStats struct {
	Held    bool  // false while it is removed or replaced, and could not be taken again
	Open    int64 // files being drained now
	Refused int64 // that could not be read, so far
	Lost    int64 // that the folder's budget refused, or that were removed before they were read, so far
}

// maxFiles is the most log files that are drained at once. The rest wait their turn.
const maxFiles = 4096

// OpenFolder creates dir if need be and takes hold of it. Faults of single files go to log, which may be nil.
func OpenFolder(dir string, log *slog.Logger) (*Folder, error) {
	f := &Folder{
		path:    dir,
		log:     cmp.Or(log, slog.New(slog.DiscardHandler)),
		files:   map[string]*mappedLog{},
		removed: map[string]bool{},
	}
	if err := f.take(); err != nil {
		return nil, err
	}
	f.arena = newArena()
	return f, nil
}

// Stats may be called from any goroutine.
func (f *Folder) Stats() FolderStats {
	return FolderStats{
		Held:    f.stats.held.Load(),
		Open:    f.stats.open.Load(),
		Refused: f.stats.refused.Load(),
		Lost:    f.stats.lost.Load(),
	}
}

// Drain reads every file once.
func (f *Folder) Drain(sink Sink) {
	f.checkHold()
	if !f.held() {
		f.retake()
	}
	f.list()
	for _, log := range f.files {
		log.counters.readAt = 0 // which makes them due
	}
	f.poll(sink, false)
}

// Close lets go of the folder. Files of running producers stay for the next exporter.
func (f *Folder) Close() error {
	for _, log := range f.files {
		log.close()
	}
	clear(f.files)
	_ = f.lock.Close() // it may be nil
	return f.dir.Close()
}

// poll reads each open file once, and returns the largest share of a ring that it found in use.
func (f *Folder) poll(sink Sink, leaving bool) (fill float64) {
	for name, log := range f.files {
		used, exit, err := log.poll(f.arena, sink, leaving)
		fill = max(fill, used)
		if err != nil {
			f.refuse(name, err)
		}
		if err != nil || exit != Running {
			f.release(name, log, exit)
		}
	}
	f.stats.open.Store(int64(len(f.files)))
	f.deliverLost(sink)
	return fill
}

// release closes a file that will not be read again, and removes it if nobody else has a use for it.
func (f *Folder) release(name string, log *mappedLog, exit Exit) {
	if exit != Detached && !log.producerLives() && f.dir.Holds(name, log.file) {
		if err := f.dir.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.refuse(name, err)
		}
	}
	log.close()
	delete(f.files, name)
}

// list opens the files that are new, and forgets refusals of files that have gone.
func (f *Folder) list() {
	if !f.held() {
		return
	}
	f.listedAt = time.Now()
	refusedBefore := f.refused
	f.refused = map[string]bool{}

	for _, name := range f.dir.List() {
		switch {
		case refusedBefore[name]:
			f.refused[name] = true
			f.watch.expectRemoval(name)
		case name == shm.LostName:
			f.countOverBudget()
		case strings.HasSuffix(name, Extension+shm.TempSuffix):
			f.dir.RemoveAbandoned(name)
		case strings.HasSuffix(name, Extension+shm.RemovedSuffix):
			f.takeMark(name)
		case f.files[name] != nil:
			f.watch.expectRemoval(name)
		case strings.HasSuffix(name, Extension) && len(f.files) < maxFiles:
			f.open(name)
		}
	}
}

func (f *Folder) open(name string) {
	log, err := openAsReader(f.dir, name)
	switch {
	case err == nil:
		f.files[name] = log
	case errors.Is(err, fs.ErrNotExist): // it went after the folder was listed
		return
	case errors.Is(err, shm.ErrLocked): // the program reads its own log
	default:
		f.refuse(name, err)
	}
	f.watch.expectRemoval(name)
}

func openAsReader(dir *shm.Dir, name string) (*mappedLog, error) {
	log, err := openMapped(dir, name)
	if err != nil {
		return nil, err
	}
	if err := shm.Lock(log.file, shm.ReaderByte); err != nil {
		log.close()
		return nil, err
	}
	return log, nil
}
