package fake

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestKernelsBelongToTheRangeOfTheirLaunch(t *testing.T) {
	t.Parallel()
	r := scenario{name: "ranges"}.run(t, "--nvtx")
	r.undisturbed(t)
	outer := only(t, "outer", r.MeterReadings("outer"))
	inner := only(t, "inner", r.MeterReadings("inner"))
	testkit.Equal(t, "the inner range's parent", inner.Parent, outer.ID)
	testkit.Equal(t, "the spin's range", only(t, "spin", r.Kernels("spin")).Region, outer.ID)
	testkit.Equal(t, "the shaped kernel's range", only(t, "shaped", r.Kernels("shaped")).Region, inner.ID)

	testkit.Equal(t, "another thread's launches", r.timed("empty"), 10)
	for _, w := range r.Kernels("empty") {
		testkit.Equal(t, "their range", w.Region, 0)
	}
}

func TestNamesOfRanges(t *testing.T) {
	t.Parallel()
	s := scenario{name: "range_names", env: []string{"NVTX_INJECTION64_PATH=" + e2e.Library(t)}}.serve(t)
	testkit.Equal(t, "reports", s.finish(t), reports{"pop with nothing pushed is negative": 1})
	testkit.Equal(t, "ranges", s.Scrape(t).By("gpu_region_calls_total", "region"), map[string]float64{
		"wide": 1, "message": 1, "wide message": 1, "registered": 1, "unnamed": 3, "in a thread": 1,
	})
}

func TestEachDomainHasItsOwnStack(t *testing.T) {
	each(t, map[string]string{"narrow": "domains", "wide": "wide_domains"}, func(t *testing.T, name string) {
		r := scenario{name: name}.run(t, "--nvtx")
		testkit.Equal(t, "ranges in the order of their ends", r.RegionNames, []string{"first", "second"})
	})
}

func TestRangesTooDeepAreCounted(t *testing.T) {
	t.Parallel()
	r := scenario{name: "seventy_nested_ranges"}.run(t, "--nvtx")
	testkit.Equal(t, "ranges", len(r.MeterReadings("nested")), 64)
	testkit.Equal(t, "lost", r.Lost(gpulog.Tracer), 6)
}
