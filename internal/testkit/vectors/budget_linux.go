package vectors

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Budget is a folder, a new log that wants room in it, and what must come of that.
type Budget struct {
	Name          string
	Budget        string
	BadBudget     bool `json:"bad_budget"`
	FileSystemMiB int  `json:"file_system_mib"`
	Exporter      bool
	Files         []File

	WantedBytes   int64 `json:"wanted_bytes"`
	FlexibleBytes int64 `json:"flexible_bytes"`
	Halvings      int
	Share         int64
	SpareBytes    int64 `json:"spare_bytes"`
	Optional      bool

	Admitted bool
	Halved   int
	Removed  []string
	Lost     int
}

// File is one in a Budget's folder.
type File struct {
	Name       string
	Bytes      int64
	Filled     bool
	AgeSeconds int64  `json:"age_seconds"`
	HeldBy     string `json:"held_by"`
}

// Budgets returns the cases of budget.json.
func Budgets(t testing.TB) []Budget { return cases[Budget](t, "budget.json") }

// Folder makes the case's folder. Its locks are held until the test ends.
func (b Budget) Folder(t testing.TB) string {
	parent := t.TempDir()
	if b.FileSystemMiB > 0 {
		testkit.MountTmpfs(t, parent, b.FileSystemMiB)
	}
	dir := filepath.Join(parent, "logs")
	testkit.Check(t, os.Mkdir(dir, 0o700))
	for _, file := range b.Files {
		file.create(t, dir)
	}
	if b.Exporter {
		File{Name: ".lock", HeldBy: "exporter"}.create(t, dir)
	}
	return dir
}

func (f File) create(t testing.TB, dir string) {
	path := filepath.Join(dir, f.Name)
	testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file := testkit.Must(os.Create(path))(t)
	t.Cleanup(func() { _ = file.Close() })
	testkit.Check(t, file.Truncate(f.Bytes))
	if f.Filled {
		testkit.Check(t, unix.Fallocate(int(file.Fd()), 0, 0, f.Bytes))
	}
	modified := time.Now().Add(-time.Duration(f.AgeSeconds) * time.Second)
	testkit.Check(t, os.Chtimes(path, modified, modified))

	lockedByte, held := map[string]int64{"producer": 0, "exporter": 0, "reader": 1}[f.HeldBy]
	if held {
		lock := unix.Flock_t{Type: unix.F_WRLCK, Start: lockedByte, Len: 1}
		testkit.Check(t, unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &lock))
	}
}

// Check compares the bytes that were granted, or 0, and what is left in the folder, with the case.
func (b Budget) Check(t testing.TB, dir string, granted int64) {
	t.Helper()
	removed := []string{}
	for _, file := range b.Files {
		if _, err := os.Stat(filepath.Join(dir, file.Name)); err != nil {
			removed = append(removed, file.Name)
		}
	}
	lost, _ := os.ReadFile(filepath.Join(dir, ".lost"))
	testkit.Equal(t, "admitted", granted > 0, b.Admitted)
	if b.Admitted {
		testkit.Equal(t, "bytes", granted, b.WantedBytes+b.FlexibleBytes>>b.Halved)
	}
	testkit.Equal(t, "removed", removed, b.Removed)
	testkit.Equal(t, "lost", len(lost), b.Lost)
}
