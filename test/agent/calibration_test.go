package agent

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Each file has the readings of 6 to 9 s of a workload of `bench/gpu/run accuracy`, in order. They are from two hosts
// with an H100 and one with an H200, whose empty kernel reads 0.4 µs shorter though its events cost the same.
//
// A line has a bracket, whether it was queued, its nanoseconds, its weight, and CUPTI's mean nanoseconds for that
// kernel and shape in another process. The calibration's own readings have a weight of 0.
func TestCalibrationFitsRealReadings(t *testing.T) {
	paths := testkit.Must(filepath.Glob("testdata/readings/*.txt.gz"))(t)
	testkit.Equal(t, "files", len(paths), 8)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			file := testkit.Must(os.Open(path))(t)
			defer file.Close()
			cmd := unit(t, nil, "replay_readings")
			cmd.Stdin = testkit.Must(gzip.NewReader(file))(t)

			var estimate, truth float64
			testkit.Must(fmt.Sscan(testkit.Output(t, cmd), &estimate, &truth))(t)
			t.Logf("the total is off by %+.1f%%", 100*(estimate/truth-1))
			testkit.Near(t, "the total time", estimate, truth, 0.045)
		})
	}
}
