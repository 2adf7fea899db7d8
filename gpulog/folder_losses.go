package gpulog

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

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

// The first files that are lost each get a warning, and after those only one in many.
const (
	lossesWarnedOf = 100
	warnEvery      = 1000
)

func worthAWarning(count int64) bool { return count <= lossesWarnedOf || count%warnEvery == 0 }

func (f *Folder) refuse(name string, err error) {
	f.refused[name] = true
	f.lose(Unreadable, 1)
	if count := f.stats.refused.Add(1); worthAWarning(count) {
		f.log.Warn("Skipping a log file", "file", filepath.Join(f.path, name), "cause", err)
	}
}

// countRemoved counts a log that was removed unread. Both the folder's watch and the log's producer may tell of it.
func (f *Folder) countRemoved(name string) {
	if f.removed[name] {
		return
	}
	if len(f.removed) == maxFiles {
		clear(f.removed)
	}
	f.removed[name] = true

	f.lose(Removed, 1)
	if count := f.stats.lost.Add(1); worthAWarning(count) {
		f.log.Warn("A log was removed before it could be read", "file", filepath.Join(f.path, name))
	}
}

// takeMark counts the log that a producer's mark stands for.
func (f *Folder) takeMark(mark string) {
	f.countRemoved(strings.TrimSuffix(mark, shm.RemovedSuffix))
	_ = f.dir.Remove(mark)
}

// countOverBudget passes on the growth of the producers' count of lost logs.
func (f *Folder) countOverBudget() {
	counter, err := f.dir.Lstat(shm.LostName)
	if err != nil {
		return
	}
	total := counter.Size()
	added := total - f.passedOn(counter)
	f.counter = counter
	if added == 0 {
		return
	}

	f.lose(OverBudget, added)
	f.stats.lost.Add(added)
	f.log.Warn("The folder was over its budget and logs were lost: raise GPULOG_BUDGET", "logs", added)
	_, _ = f.lock.WriteAt(frames.Bytes(frames.One(&total)), 0)
}

// passedOn returns how much of the producers' count has been reported. The lock file keeps that for the next exporter.
// Either file may have been removed and made again without the other.
func (f *Folder) passedOn(counter os.FileInfo) int64 {
	var count int64
	_, _ = f.lock.ReadAt(frames.Bytes(frames.One(&count)), 0) // the file is empty at first
	if f.counter != nil {
		if !os.SameFile(counter, f.counter) {
			return 0
		}
		count = max(count, f.counter.Size())
	}
	if count < 0 || count > counter.Size() {
		return 0
	}
	return count
}
