//go:build gpu

package gpu

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTracesGiveTheirProfilersOwnTotals(t *testing.T) {
	t.Parallel()
	for _, profiler := range []string{"jax", "torch"} {
		t.Run(profiler, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			output(t, nil, "python3", script("traces.py"), profiler, folder)
			var want struct{ Count, Nanoseconds float64 }
			testkit.Check(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(folder, "totals"))), &want))

			var got testkit.Records
			err := new(files.Reader).Read(filepath.Join(folder, "trace"), &got)
			testkit.Equal(t, "a fault", err != nil, profiler == "torch")

			var nanoseconds float64
			for _, w := range got.Work {
				nanoseconds += float64(w.Duration())
			}
			testkit.Equal(t, "kernels and copies", float64(len(got.Work)), want.Count)
			testkit.Near(t, "their time", nanoseconds, want.Nanoseconds, 1e-4)
			testkit.Equal(t, "at least a copy each way and a kernel in each step", len(got.Work) >= 15, true)
		})
	}
}
