package e2e

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Figures returns the results for whole launches by "kernel analysis.measure". A key that ends in
// "@sites" has the number of sites with such a result.
func Figures(r *testkit.Records) map[string]float64 {
	figures := map[string]float64{}
	for _, result := range r.Results {
		key := "unknown"
		if result.Work >= 0 {
			key = r.Names[result.Work]
		}
		if key += " " + result.Analysis + "." + result.Measure; result.Site == "" {
			figures[key] += result.Value
		} else {
			figures[key+"@sites"]++
		}
	}
	return figures
}

// CheckKnownAnswers checks the analyses of test/gpu/programs/known.cu, with every block sampled.
// Each launch has 8 warps.
func CheckKnownAnswers(t *testing.T, r *testkit.Records) {
	t.Helper()
	figures := Figures(r)
	for key, want := range map[string]float64{
		"stride1 memory.efficiency": 1, "stride1 memory.sectors": 8 * (4 + 4), "stride2 memory.sectors": 8 * (8 + 4),
		"stride32 memory.sectors": 8 * (32 + 4), "stride32 memory.requested_bytes": 2 * 256 * 4,
		"banks1 memory.bank_conflicts": 0, "banks2 memory.bank_conflicts": 2 * 8, "banks32 memory.bank_conflicts": 2 * 8 * 31,
		"banks1 shared_computation.data_flow": 1, "banks1 race.read_write_races": 0, "racy race.write_write_races": 0,
		"half_warp branch.divergence": 1, "half_warp branch.branches": 8, "stride1 convergence.activity_factor": 1,
		"stride1 parallelism.simd": 32, "stride1 parallelism.mimd": 4, "stride1 dimensions.blocks": 4, "stride1 dimensions.sampled_blocks": 4,
		"stride1 bound.memory_bound": 1, "arithmetic bound.compute_bound": 1, "arithmetic bound.flops": 256 * 2000,
		"overrun memory_checker.out_of_range": 1, "overrun memory_checker.misaligned": 0, "overrun watch.stores": 2, "overrun watch.loads": 0,
	} {
		if got, ok := figures[key]; !ok || got != want {
			t.Errorf("%s is %g (present: %t), want %g", key, got, ok, want)
		}
	}
	if activity := figures["half_warp convergence.activity_factor"]; activity <= 0.5 || activity >= 1 {
		t.Errorf("half_warp's activity factor is %g", activity)
	}
	if figures["racy race.read_write_races"] < 128 || figures["stride1 machine.peak_bytes_per_second"] < 1e11 {
		t.Errorf("races or peaks are missing from %v", figures)
	}
}
