package e2e

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Figures sums the results for whole launches by "kernel analysis.measure". The same key with "@sites" at its end has
// the number of results for single sites.
func Figures(r *testkit.Records) map[string]float64 {
	figures := map[string]float64{}
	for _, result := range r.Results {
		kernel := "unknown"
		if result.Work >= 0 {
			kernel = r.Names[result.Work]
		}
		key := kernel + " " + result.Analysis + "." + result.Measure
		if result.Site == "" {
			figures[key] += result.Value
		} else {
			figures[key+"@sites"]++
		}
	}
	return figures
}

// The shape of each launch in test/gpu/programs/known.cu.
const (
	knownBlocks  = 4
	knownWarps   = 8
	knownThreads = 256
)

// knownAnswers are the figures that follow from how the kernels of known.cu are written.
var knownAnswers = map[string]float64{
	// A warp's stores always fill 4 sectors of 32 bytes. Its loads touch more as the stride grows.
	"stride1 memory.efficiency":       1,
	"stride1 memory.sectors":          knownWarps * (4 + 4),
	"stride2 memory.sectors":          knownWarps * (8 + 4),
	"stride32 memory.sectors":         knownWarps * (32 + 4),
	"stride32 memory.requested_bytes": 2 * knownThreads * 4,

	// Each warp stores to shared memory once, and loads once.
	"banks1 memory.bank_conflicts":        0,
	"banks2 memory.bank_conflicts":        2 * knownWarps,
	"banks32 memory.bank_conflicts":       2 * knownWarps * 31,
	"banks1 shared_computation.data_flow": 1,
	"banks1 race.read_write_races":        0,
	"racy race.write_write_races":         0,

	"half_warp branch.divergence":         1,
	"half_warp branch.branches":           knownWarps,
	"stride1 convergence.activity_factor": 1,
	"stride1 parallelism.simd":            32,
	"stride1 parallelism.mimd":            knownBlocks,
	"stride1 dimensions.blocks":           knownBlocks,
	"stride1 dimensions.sampled_blocks":   knownBlocks,

	"stride1 bound.memory_bound":     1,
	"arithmetic bound.compute_bound": 1,
	"arithmetic bound.flops":         knownThreads * 2000,

	"overrun memory_checker.out_of_range": 1,
	"overrun memory_checker.misaligned":   0,
	"overrun watch.stores":                2,
	"overrun watch.loads":                 0,
}

// CheckKnownAnswers checks the analyses of test/gpu/programs/known.cu, with every block probed.
func CheckKnownAnswers(t *testing.T, r *testkit.Records) {
	t.Helper()
	figures := Figures(r)
	checkFigures(t, figures, knownAnswers)

	if activity := figures["half_warp convergence.activity_factor"]; activity <= 0.5 || activity >= 1 {
		t.Errorf("half_warp's activity factor is %g, want between 0.5 and 1", activity)
	}
	if races := figures["racy race.read_write_races"]; races < knownThreads/2 {
		t.Errorf("racy has %g races, want at least %d", races, knownThreads/2)
	}
	if peak := figures["stride1 machine.peak_bytes_per_second"]; peak < 1e11 {
		t.Errorf("the peak bandwidth is %g bytes a second, too little for a GPU", peak)
	}
}

func checkFigures(t *testing.T, figures, answers map[string]float64) {
	t.Helper()
	for key, want := range answers {
		if got, present := figures[key]; !present || got != want {
			t.Errorf("%s is %g (present: %t), want %g", key, got, present, want)
		}
	}
}
