package nvml

// Field says what one of DCGM's fields is here: a reading, or else a fact.
type Field struct {
	Reading string
	Factor  float64 // from the reading's base unit to DCGM's
	// PerInstance says that under MIG each instance has its own, and the whole GPU has none.
	PerInstance bool

	Fact string
}
