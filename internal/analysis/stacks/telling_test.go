package stacks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTellingFrames(t *testing.T) {
	const importer = "?<frozen importlib._bootstrap>:1 exec_module; "
	for stack, want := range map[string]string{
		"a.py:1 _own; +torch/m.py:2 Module._call_impl; +torch/l.py:3 Linear.forward":               "_own Linear.forward",
		"+vllm/worker.py:1 _execute; -contextlib.py:2 inner":                                       "_execute",
		"a.py:1 f; " + importer + "+torch/x.py:2 <module>; " + importer + "+sympy/y.py:3 <module>": "f <module>",
		"a.py:1 f; " + importer + "b.py:2 <module>; b.py:3 g":                                      "f <module> g",
		"!solver:0 main; !solver:0 cudaLaunchKernel; !libcuda.so.1:0 0x12":                         "main",
	} {
		p := gpulog.NewProcess(nil)
		var names []string
		for _, f := range slices.Backward(stacks.Telling(slices.Collect(p.Stack(testkit.Stack(p, stack))))) {
			names = append(names, f.Name)
		}
		testkit.Equal(t, stack, strings.Join(names, " "), want)
	}
}
