package shm_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func openDir(t *testing.T, path string) *shm.Dir {
	dir := testkit.Must(shm.OpenDir(path))(t)
	t.Cleanup(func() { _ = dir.Close() })
	return dir
}

func TestWhoeverCanWriteToTheFolderCanUseItsFiles(t *testing.T) {
	for folderMode, want := range map[fs.FileMode]fs.FileMode{0o700: 0o600, 0o755: 0o600, 0o775: 0o660, 0o777: 0o666} {
		dir := t.TempDir()
		testkit.Check(t, os.Chmod(dir, folderMode))
		file := testkit.Must(openDir(t, dir).CreateShared("file", os.O_RDWR))(t)
		testkit.Equal(t, "mode", testkit.Must(file.Stat())(t).Mode(), want)
		testkit.Check(t, file.Close())
	}
}

func TestARunGetsAMomentToMakeItsFolderAgain(t *testing.T) {
	for delay, want := range map[time.Duration]error{
		495 * time.Millisecond: nil,
		505 * time.Millisecond: shm.ErrRunEnded,
	} {
		synctest.Test(t, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "gpulog-run-1")
			defer time.AfterFunc(delay, func() { _ = os.Mkdir(path, 0o700) }).Stop()

			dir, err := shm.ProducerDir(path)
			if err == nil {
				testkit.Check(t, dir.Close())
			}
			testkit.Equal(t, "the outcome", errors.Is(err, want), true)
		})
	}
}
