package kernelclass_test

import (
	"regexp"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var halo = []*regexp.Regexp{regexp.MustCompile("^halo")}

func TestClassesOfKernels(t *testing.T) {
	p := gpulog.NewProcess(nil)
	table := kernelclass.NewTable(p, halo)
	for name, want := range map[string]string{
		"saxpy":                           "compute",
		"no_halo":                         "compute",
		"ncclDevKernel_AllReduce_Sum_f32": "communication",
		"NVSHMEM_barrier":                 "communication",
		"vllm::cross_device_reduce_1":     "communication",
		"_ZN7deep_ep8dispatchEv":          "communication", // only its demangled name matches
		"_Z13halo_exchangev":              "communication",
	} {
		w := &gpulog.Work{Kind: gpulog.Kernel, Name: p.Intern(name)}
		testkit.Equal(t, name, table.Of(w).String(), want)
		testkit.Equal(t, name+", again", table.Of(w).String(), want)
	}
}

func TestClassesOfOtherWork(t *testing.T) {
	p := gpulog.NewProcess(nil)
	table := kernelclass.NewTable(p, nil)
	name := p.Intern("nccl")
	testkit.Equal(t, "a copy", table.Of(&gpulog.Work{Kind: gpulog.Copy, Name: name}), kernelclass.Copy)
	testkit.Equal(t, "a graph", table.Of(&gpulog.Work{Kind: gpulog.Graph, Name: name}), kernelclass.Compute)
}

func TestANameMayComeAfterItsFirstRecord(t *testing.T) {
	p := gpulog.NewProcess(nil)
	table := kernelclass.NewTable(p, halo)
	const firstID = 1
	testkit.Equal(t, "before", table.OfKernel(firstID), kernelclass.Compute)

	testkit.Equal(t, "its id", p.Intern("halo"), firstID)
	testkit.Equal(t, "after", table.OfKernel(firstID), kernelclass.Communication)
}
