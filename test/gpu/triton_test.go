//go:build gpu

package gpu

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestProbingTritonByOneFlag(t *testing.T) {
	t.Parallel()
	caches := []string{"TRITON_CACHE_DIR=" + t.TempDir(), "TORCHINDUCTOR_CACHE_DIR=" + t.TempDir()}
	run := func(env []string, flags ...string) e2e.Result {
		return e2e.Run(t, append(env, caches...), append(flags, "--", "python3", script("probed.py"))...)
	}

	// The caches are empty for the first run, and the others find what it left.
	probed := run(nil, "--probe", ".")
	t.Log(probed.Stderr)
	keep(t, probed, "probes-triton")
	e2e.CheckTritonAnswers(t, probed.Records)
	testkit.Equal(t, "messages", strings.Count(probed.Stderr, "cooperative runs without probes"), 1)
	testkit.Equal(t, "the hook is no line of the user's", strings.Contains(probed.Stderr, "gpulog_triton"), false)

	plain := run(nil)
	testkit.Equal(t, "results without the flag", len(plain.Results), 0)
	testkit.Equal(t, "outputs", probed.Stdout, plain.Stdout)

	dense := run([]string{"GPULOG_SAMPLE=16"}, "--probe", "softmax|matmul|attention|layer_norm")
	figures := e2e.Figures(dense.Records)
	testkit.Equal(t, "outputs with many blocks probed", dense.Stdout, plain.Stdout)
	testkit.Equal(t, "softmax's blocks", figures["softmax dimensions.sampled_blocks"] >= 128, true)
	testkit.Equal(t, "launches of a kernel that does not match", figures["strided dimensions.launches"], 0)
	testkit.Equal(t, "Inductor's kernel", e2e.SumOf(figures, "layer_norm", "dimensions.launches"), 1)
}
