//go:build cgo && linux

package nvml

import "sync"

// reading is a row of the table in readings.go.
type reading struct {
	name string // see device.Values; one that fits no metric is read only for DCGM's fields
	from source
	unit conversion
	dcgm dcgm

	pace        pace
	perInstance bool    // under MIG each instance has its own, and the whole GPU has none
	since       release // the first driver that has it, if older ones cannot be trusted to say so
}

// pace says how often a reading is taken.
type pace int

const (
	everyPass pace = iota
	slow           // it is costly and seldom changes
	once           // it never changes
)

// dcgm holds DCGM's names for a reading, without DCGM_FI_, each with its factor from the reading's base unit.
type dcgm map[string]float64

// conversion takes a value from NVML's unit to the base unit.
type conversion struct {
	scale       float64
	least, most float64 // in the base unit; what lies outside is impossible
}

// overshoot is how far past its maximum a value is still believed: a ratio from two samples can pass 1 a little.
const overshoot = 1.01

func (c conversion) convert(raw float64) (value float64, possible bool) {
	value = raw * c.scale
	return min(value, c.most), value >= c.least && value <= c.most*overshoot
}

const (
	kibibyte = 1 << 10
	mebibyte = 1 << 20
)

// NVML's units.
var (
	yesOrNo     = conversion{scale: 1, most: 1}
	ratio       = conversion{scale: 1, most: 1}
	percent     = conversion{scale: 0.01, most: 1}
	fanPercent  = conversion{scale: 0.01, most: 2}
	bytes       = conversion{scale: 1, most: 1 << 44}
	milliwatts  = conversion{scale: 1e-3, most: 1e4}
	millijoules = conversion{scale: 1e-3, most: 1e14}
	celsius     = conversion{scale: 1, most: 150}
	megahertz   = conversion{scale: 1e6, most: 1e11}
	nanoseconds = conversion{scale: 1e-9, most: 1e10}
	bitMask     = conversion{scale: 1, most: 1 << 62}
	events      = conversion{scale: 1, most: 0x7ffffff0 - 1} // markers for "no value" start there

	kibibytes          = conversion{scale: kibibyte, most: 1 << 62}
	kibibytesPerSecond = conversion{scale: kibibyte, most: 1e14}
	mebibytesPerSecond = conversion{scale: mebibyte, most: 1e14}
)

// upTo is a plain number with a bound.
func upTo(most float64) conversion { return conversion{scale: 1, most: most} }

// DCGMFields returns the fields of DCGM that NVML can supply, by their names without DCGM_FI_.
func DCGMFields() map[string]Field { return dcgmFields() }

var dcgmFields = sync.OnceValue(func() map[string]Field {
	fields := map[string]Field{}
	for _, row := range readings {
		for name, factor := range row.dcgm {
			fields[name] = Field{Reading: row.name, Factor: factor, PerInstance: row.perInstance}
		}
	}
	for _, fact := range facts {
		fields[fact.dcgm] = Field{Fact: fact.name}
	}
	return fields
})
