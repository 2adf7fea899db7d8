package shm_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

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
