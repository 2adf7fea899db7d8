//go:build gpu

package gpu

import (
	"fmt"
	"math"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// allocator is a scenario of memory.py, with PyTorch's setting for it.
type allocator struct {
	scenario, setting string
	steps             int
}

func TestMemoryAgreesWithTheFramework(t *testing.T) {
	t.Parallel()
	for name, a := range map[string]allocator{
		"caching":    {scenario: "with_torch", setting: "backend:native", steps: 5},
		"expandable": {scenario: "with_torch", setting: "expandable_segments:True", steps: 5},
		"pools":      {scenario: "with_torch", setting: "backend:cudaMallocAsync", steps: 5},
		"JAX":        {scenario: "with_jax", steps: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachMode(t, a.check)
		})
	}
}

func (a allocator) check(t *testing.T, mode string) {
	e := e2e.Serve(t, nil)
	env := injected(t, e.Dir, "GPULOG_TIMERS="+mode, "PYTORCH_CUDA_ALLOC_CONF="+a.setting)
	cmd := testkit.Command(env, "python3", "-W", "ignore", script("memory.py"), a.scenario)
	input := testkit.Must(cmd.StdinPipe())(t)
	program := pausable{Process: testkit.Start(t, cmd), input: input}

	for step := 1; step <= a.steps; step++ {
		program.Await(t, fmt.Sprintf("at step %d\n", step))
		var want, slack float64
		scan(t, program.Out.String(), &want, &slack)
		awaitDeviceBytes(t, e, want, slack)
		program.resume()
	}
	testkit.Equal(t, "exit code", program.Stop(0), 0)
}

func awaitDeviceBytes(t *testing.T, e *e2e.Exporter, want, slack float64) {
	var got float64
	defer func() { t.Logf("the program holds %.1f MiB, and the gauge shows %.1f", want/mib, got/mib) }()
	testkit.Eventually(t, "the gauge to agree", func() bool {
		got = e.Scrape(t).By("gpu_workload_allocated_bytes", "kind")["device"]
		return math.Abs(got-want) <= slack
	})
}
