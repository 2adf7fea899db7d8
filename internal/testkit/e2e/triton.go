package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// tritonAnswers are the figures that follow from how the kernels of probed.py are written, for one block of each.
var tritonAnswers = map[string]float64{
	// 256 loads have a sector each, and the stores fill 32.
	"strided memory.sectors":     256 + 32,
	"strided bound.flops":        0,
	"strided bound.memory_bound": 1,

	"softmax memory.requested_bytes": 2 * 1000 * 4,
	"softmax bound.memory_bound":     1,
	"softmax race.read_write_races":  0,

	"tuned dimensions.launches": 1,
	"tuned bound.compute_bound": 1,

	"matmul bound.no_verdict":    1,
	"attention bound.no_verdict": 1,
	"attention race.no_verdict":  1,
}

// CheckTritonAnswers checks the analyses of test/gpu/programs/probed.py, with every kernel probed.
func CheckTritonAnswers(t *testing.T, r *testkit.Records) {
	t.Helper()
	figures := Figures(r)
	checkFigures(t, figures, tritonAnswers)
	testkit.Equal(t, "the kernel in a graph", figures["unknown memory.requested_bytes"], 2*256*4)
	testkit.Equal(t, "Inductor's reduction", SumOf(figures, "layer_norm", "dimensions.launches"), 1)
	testkit.Equal(t, "Inductor's gather, which can assert", SumOf(figures, "fused_index", "bound.memory_bound"), 1)
	testkit.Contains(t, fmt.Sprint(r.Results), "uncoalesced accesses to global memory at probed.py:")
}

// SumOf adds up one of the [Figures] for the kernels whose names have some text.
func SumOf(figures map[string]float64, inName, measure string) float64 {
	sum := 0.0
	for key, value := range figures {
		if strings.Contains(key, inName) && strings.HasSuffix(key, " "+measure) {
			sum += value
		}
	}
	return sum
}
