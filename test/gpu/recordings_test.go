//go:build gpu

package gpu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// keep saves a run's recording under -save, to become a fixture.
func keep(t *testing.T, r e2e.Result, name string) { keepFile(t, r.Path, name+".gpulog.gz") }

func keepFile(t *testing.T, path, name string) {
	if *save == "" {
		return
	}
	out := testkit.Must(files.Create(filepath.Join(*save, name)))(t)
	testkit.Must(out.Write(testkit.Must(os.ReadFile(path))(t)))(t)
	testkit.Check(t, out.Close())
}

// TestRecordings runs the examples. Together they are the demo's recording.
func TestRecordings(t *testing.T) {
	example := func(parts ...string) string { return testkit.Path(append([]string{"examples"}, parts...)...) }
	r := e2e.Run(t, nil, "--", "sh", "-ec", "RANK=0 python3 "+example("meters", "train.py")+"; "+built("solver")+"; "+built("transpose"))
	keep(t, r, "demo")
	t.Log(r.Stdout, r.Stderr[max(0, len(r.Stderr)-3000):])
	testkit.Contains(t, strings.Join(r.Messages(), "\n"), "residual NaN", "went to")
	testkit.Equal(t, "steps", len(r.Readings("step")), 120)
	testkit.Equal(t, "conflicts were found", e2e.Figures(r.Records)["transpose memory.bank_conflicts"] > 0, true)

	dir := testkit.MemoryDir(t)
	testkit.Output(t, testkit.Command(injected(t, dir, "GPULOG_HOST_RING=64K", "GPULOG_RING=16K"), built("log"), "types"))
	keepFile(t, testkit.Must(filepath.Glob(dir + "/*.gpulog"))(t)[0], "log-file.gpulog.gz")
}
