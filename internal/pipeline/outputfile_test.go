package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestNamesAreFilledIn(t *testing.T) {
	own := gpulog.NewProcess(gpulog.Facts{"SLURM_JOB_ID": "12", "SLURM_PROCID": "3", "host": "a/b"})
	testkit.Equal(t, "name", expandName("{job}-{host}-{rank}.txt", own), "12-a_b-3.txt")
}

func TestASecondWriterTakesAnotherName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.gz")
	first := testkit.Must(createFile(path))(t)
	second := testkit.Must(createFile(path))(t)
	testkit.Equal(t, "the second's", filepath.Base(second.file.Name()), fmt.Sprintf("r.%d.gz", os.Getpid()))
	testkit.Check(t, first.Close())
	testkit.Check(t, second.Close())
}
