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
