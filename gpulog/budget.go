package gpulog

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// checkBudget refuses, and counts, a new file that would take dir past GPULOG_BUDGET MiB.
// The default is 512 MiB, and at most half of the file system, which others need too.
func checkBudget(dir string, size int64) error {
	budget, err := strconv.ParseInt(os.Getenv("GPULOG_BUDGET"), 10, 32)
	if budget <<= 20; err != nil {
		budget = 512 << 20
		if fs := (unix.Statfs_t{}); unix.Statfs(dir, &fs) == nil && fs.Blocks > 0 {
			budget = min(budget, int64(fs.Blocks*uint64(fs.Bsize)/2))
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	if size <= budget {
		return err
	}
	if f, _, err := openPlain(filepath.Join(dir, lostName), os.O_WRONLY|os.O_CREATE|os.O_APPEND); err == nil {
		share(f, dir)
		_, _ = f.Write([]byte{0})
		_ = f.Close()
	}
	return fmt.Errorf("the folder is over its budget of %d MiB: start an exporter to drain it, or raise GPULOG_BUDGET", budget>>20)
}
