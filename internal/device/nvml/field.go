package nvml

// Field says what one of DCGM's fields is here: a reading, a fact, or both. A fact is text, and can only be a label.
type Field struct {
	Reading string
	Factor  float64 // from the reading's base unit to DCGM's
	// PerInstance says that under MIG each instance has its own, and the whole GPU has none.
	PerInstance bool

	Fact string
}

// FactGPM is a GPU's fact that is "1" if it has NVML's performance monitoring (GPM), and "0" if not.
const FactGPM = "gpm"

// The readings that say how a GPU is divided under MIG. They have no metric.
// Each compute instance has them all, as far as NVML tells. Its GPU has the first two, for all that can be given out.
const (
	MIGSlices         = "mig_slices"          // of its GPU instance
	Multiprocessors   = "multiprocessors"     // of the compute instance itself
	MIGComputeSlices  = "mig_compute_slices"  // likewise
	MIGPlacementStart = "mig_placement_start" // the first slice of memory that its GPU instance has
	MIGProfileID      = "mig_profile_id"      // NVML's number for its GPU instance's profile
)
