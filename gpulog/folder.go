package gpulog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Extension ends the name of a log file.
const Extension = shm.Extension

// DefaultDir returns the folder in which producers and the exporter meet: GPULOG_DIR, or else one in shared memory
// that is private to the user.
func DefaultDir() string { return shm.DefaultDir() }

// Folder drains the log files in one folder, and removes each when its producer has gone.
type Folder struct {
	dir   string
	log   *slog.Logger
	lock  *os.File
	arena *arena

	files    map[string]*mappedLog // by name
	refused  map[string]bool       // the names that are not tried again
	listedAt time.Time
	lost     []LostFiles // that no sink has been told of yet

	stats struct{ open, refused, lost atomic.Int64 }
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

// OpenFolder creates dir if need be and takes hold of it. Faults of single files go to log, which may be nil.
func OpenFolder(dir string, log *slog.Logger) (*Folder, error) {
	if err := shm.MakeDir(dir); err != nil {
		return nil, err
	}
	lock, err := shm.Open(filepath.Join(dir, shm.LockName), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}

	err = shm.Lock(lock, shm.OwnerByte)
	if errors.Is(err, shm.ErrLocked) {
		err = ErrHeld
	}
	if err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	shm.Share(lock, dir)

	return &Folder{
		dir:   dir,
		log:   cmp.Or(log, slog.New(slog.DiscardHandler)),
		lock:  lock,
		arena: newArena(),
		files: map[string]*mappedLog{},
	}, nil
}

// Stats may be called from any goroutine.
func (f *Folder) Stats() FolderStats {
	return FolderStats{Open: f.stats.open.Load(), Refused: f.stats.refused.Load(), Lost: f.stats.lost.Load()}
}

// Drain reads every file once.
func (f *Folder) Drain(sink Sink) {
	f.list()
	f.poll(sink, false)
}

// Close lets go of the folder. Files of running producers stay for the next exporter.
func (f *Folder) Close() error {
	for _, log := range f.files {
		log.close()
	}
	clear(f.files)
	return f.lock.Close()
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

// lose notes files that the next drain reports as lost.
func (f *Folder) lose(reason FileReason, count int64) {
	f.lost = append(f.lost, LostFiles{Time: wallClock(), Count: uint64(count), Reason: reason})
}

// deliverLost gives the lost files a process that ends with their batch, so that no sink keeps anything for it.
func (f *Folder) deliverLost(sink Sink) {
	if len(f.lost) == 0 {
		return
	}
	status := Status{Time: wallClock(), Exit: Clean}
	sink.Consume(&Batch{Process: NewProcess(monitorFacts("folder")), Status: status, LostFiles: f.lost})
	f.lost = nil
}

// release closes a file that will not be read again, and removes it if nobody else has a use for it.
func (f *Folder) release(name string, log *mappedLog, exit Exit) {
	if exit != Detached && !log.producerLives() {
		if err := os.Remove(log.file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.refuse(name, err)
		}
	}
	log.close()
	delete(f.files, name)
}

// list opens the files that are new, and forgets refusals of files that have gone.
func (f *Folder) list() {
	f.listedAt = time.Now()
	refusedBefore := f.refused
	f.refused = map[string]bool{}

	entries, _ := os.ReadDir(f.dir) // a folder that has gone has no new files
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case refusedBefore[name]:
			f.refused[name] = true
		case name == shm.LostName:
			f.countLost()
		case strings.HasSuffix(name, Extension+shm.TempSuffix):
			shm.RemoveAbandoned(f.path(name))
		case strings.HasSuffix(name, Extension) && f.files[name] == nil && len(f.files) < maxFiles:
			f.open(name)
		}
	}
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *Folder) open(name string) {
	log, err := openAsReader(f.path(name))
	switch {
	case err == nil:
		f.files[name] = log
	case errors.Is(err, fs.ErrNotExist): // it went after the folder was listed
	case errors.Is(err, shm.ErrLocked): // the program reads its own log
	default:
		f.refuse(name, err)
	}
}

func openAsReader(path string) (*mappedLog, error) {
	log, err := openMapped(path)
	if err != nil {
		return nil, err
	}
	if err := shm.Lock(log.file, shm.ReaderByte); err != nil {
		log.close()
		return nil, err
	}
	return log, nil
}

// The first refusals each get a warning, and after those only one in many.
const (
	refusalsWarnedOf = 100
	warnEvery        = 1000
)

func (f *Folder) refuse(name string, err error) {
	f.refused[name] = true
	f.lose(Unreadable, 1)
	count := f.stats.refused.Add(1)
	if count <= refusalsWarnedOf || count%warnEvery == 0 {
		f.log.Warn("Skipping a log file", "file", f.path(name), "cause", err)
	}
}

// countLost passes on the growth of the producers' count of lost logs. The lock file keeps how much has been passed
// on, so that the next exporter does not count it again.
func (f *Folder) countLost() {
	info, err := os.Lstat(f.path(shm.LostName))
	if err != nil {
		return
	}
	total := info.Size()

	var passedOn int64
	_, _ = f.lock.ReadAt(frames.Bytes(frames.One(&passedOn)), 0) // the file is empty at first
	if total <= passedOn {
		return
	}

	f.lose(OverBudget, total-passedOn)
	f.stats.lost.Add(total - passedOn)
	f.log.Warn("The folder was over its budget and logs were lost: raise GPULOG_BUDGET", "logs", total-passedOn)
	_, _ = f.lock.WriteAt(frames.Bytes(frames.One(&total)), 0)
}
