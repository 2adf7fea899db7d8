//go:build gpu

package gpu

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// regionSums is a sink that adds up the regions of each name, over all processes.
type regionSums struct {
	calls               map[string]int
	measured, estimated map[string]float64 // seconds on the device
}

func (s regionSums) Consume(b *gpulog.Batch) {
	for _, region := range b.Regions {
		s.calls[b.Process.Name(region.Name)]++
	}
	for _, spent := range b.RegionTimes {
		seconds := s.measured
		if spent.Estimated != 0 {
			seconds = s.estimated
		}
		seconds[b.Process.Name(spent.Name)] += float64(spent.Nanoseconds) / 1e9
	}
}

// trainWithRanges runs ranges.py under one mode of the timers, and checks what holds in both.
func trainWithRanges(t *testing.T, mode string) regionSums {
	r := e2e.Run(t, nil, "--nvtx", "--timers", mode, "--", "python3", script("ranges.py"))
	testkit.Equal(t, "lost", r.Lost(), 0)
	testkit.Equal(t, "a process ended abruptly", slices.Contains(r.Exits, gpulog.Unclean), false)

	sums := regionSums{calls: map[string]int{}, measured: map[string]float64{}, estimated: map[string]float64{}}
	recording := testkit.Must(os.Open(r.Path))(t)
	defer func() { _ = recording.Close() }()
	testkit.Check(t, gpulog.Read(recording, sums))

	var steps int
	scan(t, r.Stdout, &steps)
	testkit.Equal(t, "forward passes", sums.calls["forward"], steps)
	testkit.Equal(t, "calls of a layer's operator", sums.calls["aten::addmm"], 2*steps)
	for name := range sums.calls {
		if strings.Contains(name, " = ") || name == gpulog.Other {
			t.Fatalf("a region is called %q", name)
		}
	}
	return sums
}

func TestEachOperatorOfPyTorchIsOneRegion(t *testing.T) {
	exact := trainWithRanges(t, "exact")
	light := trainWithRanges(t, "light")
	testkit.Equal(t, "estimates under exact timers", len(exact.estimated), 0)

	seconds := exact.measured
	testkit.Equal(t, "time of an operator that only calls another", seconds["aten::linear"], seconds["aten::addmm"])
	testkit.Equal(t, "the forward pass has more", seconds["forward"] > seconds["aten::linear"], true)

	for _, name := range []string{"forward", "aten::addmm", "AddmmBackward0"} {
		t.Logf("%s: %g s exact, %g s estimated", name, seconds[name], light.estimated[name])
		testkit.Equal(t, name+" has time", seconds[name] > 0, true)
		testkit.Near(t, "estimated seconds of "+name, light.estimated[name], seconds[name], 0.3)
	}
}
