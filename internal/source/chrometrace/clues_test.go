package chrometrace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAFileWithNoWorkSaysWhatItSeemsToBe(t *testing.T) {
	operator := event("cpu_op", "aten::mm", 1)
	process := func(name string) string {
		return `{"ph":"M","pid":1,"name":"process_name","args":{"name":"` + name + `"}}`
	}
	list := func(events ...string) string { return "[" + strings.Join(events, ",") + "]" }

	for _, c := range []struct{ content, seems string }{
		{list(operator), "Add ProfilerActivity.CUDA"},
		{list(operator, event("cuda_runtime", "cudaLaunchKernel", 1)), "or CUPTI did not work"},
		{`[{"name":"mul","ph":"X","ts":1,"dur":2,"pid":"CPU functions"},{"ph":"s","cat":"cpu_to_cuda"}]`, "old autograd"},
		{list(process("/host:CPU")), "JAX or TensorFlow of the host alone"},
		{list(process("/host:CPU"), process("/device:TPU:0")), "on TPUs"},
		{list(process("/host:CPU"), process("/device:GPU:0")), "nothing on the GPU's streams"},
		{list(process("/device:GPU:0/stream:all"), event("Op", "MatMul", 1)), `with the categories ["Op"]`},
		{`[{"ph":"X","cat":"\u001b[2J"}]`, "another tool's trace"},
		{`[{"ph":"X","name":"main","pid":1,"ts":1,"dur":1}]`, "another tool's trace"},
		{`{"traceEvents":[]}`, "nor any other event"},
		{`[[1, 2], [3, 4]]`, "not of a trace's events"},
		{operator + "\n" + operator, "jq --slurp"},
		{`{"cells": [], "nbformat": 4}`, `starts with the keys ["cells" "nbformat"]`},
		{"{ int main(); }", "it has no traceEvents"},
	} {
		got, err := read(strings.NewReader(c.content))
		testkit.Contains(t, fmt.Sprint(err), c.seems)
		testkit.Equal(t, "work in "+c.content, len(got.Work), 0)
		testkit.Equal(t, "an escape in the message", strings.Contains(fmt.Sprint(err), "\x1b"), false)
	}
}

func TestATraceOfTheHostStillGivesItsRegions(t *testing.T) {
	got, err := read(strings.NewReader("[" + event("user_annotation", "load", 1) + "]"))
	testkit.Contains(t, fmt.Sprint(err), "it has no GPU work")
	testkit.Equal(t, "regions", got.RegionNames, []string{"load"})
}
