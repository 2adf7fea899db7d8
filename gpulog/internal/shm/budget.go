package shm

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	mebibyte      = 1 << 20
	defaultBudget = 512 * mebibyte

	// An exporter removes ended logs itself. A producer gives it this many pauses to do so.
	exporterPauses = 20
	exporterPause  = 10 * time.Millisecond
)

// Admit makes room for a new log of the given bytes within the folder's budget, or says that there is none. With no
// exporter, it removes the oldest logs that nobody uses. Each log that is removed or refused is counted as lost.
//
// libgpulog does the same in C. Both pass testdata/budget.json.
func Admit(dir string, bytes int64) error {
	limit := budget(dir)
	for pauses := 0; ; {
		files, used, err := survey(dir)
		if err != nil {
			return err
		}
		if used+bytes <= limit {
			return nil
		}

		held := inUse(filepath.Join(dir, LockName))
		if held && pauses < exporterPauses {
			pauses++
			time.Sleep(exporterPause)
			continue
		}

		removingHelps := !held && bytes <= limit
		removed := removingHelps && removeOldest(dir, files)
		countLost(dir) // the log that was removed, or else the new one
		if !removed {
			return fmt.Errorf("the folder is over its budget of %d MiB: raise GPULOG_BUDGET, or use a larger tmpfs",
				limit/mebibyte)
		}
	}
}

var warnOfBadBudget = sync.OnceFunc(func() {
	slog.Warn("GPULOG_BUDGET must be a whole number of MiB. Using the default.")
})

// budget returns the most bytes that dir may hold. By default it leaves half of a small file system to others.
func budget(dir string) int64 {
	if text := os.Getenv("GPULOG_BUDGET"); text != "" {
		if bytes, ok := parseBudget(text); ok {
			return bytes
		}
		warnOfBadBudget()
	}

	var fileSystem unix.Statfs_t
	if err := unix.Statfs(dir, &fileSystem); err != nil || fileSystem.Blocks == 0 {
		return defaultBudget
	}
	half := fileSystem.Blocks * uint64(fileSystem.Bsize) / 2
	return int64(min(half, defaultBudget))
}

// parseBudget turns a number of MiB, in decimal digits alone, into bytes.
func parseBudget(text string) (int64, bool) {
	mebibytes, err := strconv.ParseUint(text, 10, 64)
	if err != nil || mebibytes > math.MaxInt64/mebibyte {
		return 0, false
	}
	return int64(mebibytes) * mebibyte, true
}

// survey returns the plain files in dir, and the sum of their bytes.
func survey(dir string) (files []fs.FileInfo, bytes int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
			bytes += info.Size()
		}
	}
	return files, bytes, err
}

// removeOldest removes the oldest log that nobody uses, and reports whether one has gone.
func removeOldest(dir string, files []fs.FileInfo) bool {
	var oldest fs.FileInfo
	for _, file := range files {
		older := oldest == nil || file.ModTime().Before(oldest.ModTime())
		if older && strings.HasSuffix(file.Name(), Extension) && !inUse(filepath.Join(dir, file.Name())) {
			oldest = file
		}
	}
	if oldest == nil {
		return false
	}

	err := os.Remove(filepath.Join(dir, oldest.Name()))
	return err == nil || errors.Is(err, fs.ErrNotExist) // another producer may have been quicker
}

func countLost(dir string) {
	file, err := Open(filepath.Join(dir, LostName), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return
	}
	defer file.Close()

	Share(file, dir)
	_, _ = file.Write([]byte{0})
}
