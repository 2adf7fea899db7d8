package shm_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestWhoeverCanWriteToTheFolderCanUseItsFiles(t *testing.T) {
	for folderMode, want := range map[fs.FileMode]fs.FileMode{0o700: 0o600, 0o755: 0o600, 0o775: 0o660, 0o777: 0o666} {
		dir := t.TempDir()
		testkit.Check(t, os.Chmod(dir, folderMode))
		file := testkit.Must(shm.Open(filepath.Join(dir, "file"), os.O_RDWR|os.O_CREATE))(t)

		shm.Share(file, dir)
		testkit.Equal(t, "mode", testkit.Must(file.Stat())(t).Mode(), want)
		testkit.Check(t, file.Close())
	}
}

func TestOnlyAnAbandonedFileIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		budgetFile{Name: "abandoned"}.create(t, dir)
		budgetFile{Name: "slow", HeldBy: "producer"}.create(t, dir)
		staysAfterSweep := func(name string) bool {
			shm.RemoveAbandoned(filepath.Join(dir, name))
			return exists(dir, name)
		}

		testkit.Equal(t, "one that may be about to be locked", staysAfterSweep("abandoned"), true)
		time.Sleep(3 * time.Second)
		testkit.Equal(t, "one that never was", staysAfterSweep("abandoned"), false)
		testkit.Equal(t, "one that is locked", staysAfterSweep("slow"), true)
	})
}
