//go:build cgo && linux

package nvml

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
)

// readings is the one table behind both the native metrics and DCGM's fields. NVML is called in its order.
// It is made when it is first needed, which in a sidecar is never.
var readings = sync.OnceValue(func() []reading {
	return slices.Concat(
		activityReadings(), memoryReadings(), powerReadings(), clockReadings(), eccReadings(),
		hostLinkReadings(), nvlinkReadings(), fabricReadings(), systemReadings(),
	)
})

// reading is a row of that table. The files readings_*.go have the rows.
type reading struct {
	name string // see device.Values; one that fits no metric is read only for DCGM's fields
	from source
	unit conversion
	dcgm dcgm

	pace        pace
	hurriedBy   uint64  // the reasons for throttling under which a slow row is read in every pass
	perInstance bool    // under MIG each instance has its own, and the whole GPU has none
	since       release // the first driver that has it, if older ones cannot be trusted to say so
}

// fieldsRenumbered is the driver of CUDA 13.0 Update 1. Earlier ones give fields 251 to 273 other meanings.
var fieldsRenumbered = release{major: 580, minor: 82}

// pace says how often a reading is taken.
type pace int

const (
	everyPass pace = iota
	slow           // it seldom changes: see [reader.slowRowsAreDue]
	once           // it never changes
)

// dcgm holds DCGM's names for a reading, without DCGM_FI_, each with its factor from the reading's base unit.
type dcgm map[string]float64

// dcgmOnly returns the row of a field that has no metric, and that DCGM passes on as its source gives it.
// The reading is named after the field, and is in the field's unit.
func dcgmOnly(name string, from source, pace pace) reading {
	return reading{name: "dcgm/" + strings.ToLower(name), unit: anyNumber, from: from, pace: pace, dcgm: dcgm{name: 1}}
}

// conversion takes a value from NVML's unit to the base unit.
type conversion struct {
	scale       float64
	least, most float64 // in the base unit; what lies outside is impossible
}

// overshoot is how far past its maximum a value is still believed: a ratio from two samples can pass 1 a little.
const overshoot = 1.01

// convert also finds NaN impossible, which stands for NVML's marker for "no value".
func (c conversion) convert(raw float64) (value float64, possible bool) {
	value = raw * c.scale
	return min(value, c.most), value >= c.least && value <= c.most*overshoot
}

const (
	kibibyte  = 1 << 10
	mebibyte  = 1 << 20
	unbounded = math.MaxFloat64 / 2
)

// NVML's units. A counter can fill its 64 bits, so it has no bound of ours.
var (
	anyNumber   = conversion{scale: 1, least: -unbounded, most: unbounded}
	events      = conversion{scale: 1, most: unbounded}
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

	kibibytes          = conversion{scale: kibibyte, most: unbounded}
	kibibytesPerSecond = conversion{scale: kibibyte, most: 1e14}
	mebibytesPerSecond = conversion{scale: mebibyte, most: 1e14}
)

// upTo is a plain number with a bound.
func upTo(most float64) conversion { return conversion{scale: 1, most: most} }

// alsoAs adds names that DCGM has for a row.
func (row reading) alsoAs(names dcgm) reading {
	maps.Copy(row.dcgm, names)
	return row
}

func (row reading) ofEachInstance() reading {
	row.perInstance = true
	return row
}

// DCGMFields returns the fields of DCGM that are read here, by their names without DCGM_FI_.
func DCGMFields() map[string]Field { return dcgmFields() }

var dcgmFields = sync.OnceValue(func() map[string]Field {
	fields := map[string]Field{}
	for _, row := range readings() {
		for name, factor := range row.dcgm {
			fields[name] = Field{Reading: row.name, Factor: factor, PerInstance: row.perInstance}
		}
	}
	for _, fact := range slices.Concat(facts, askedFacts()) {
		field := fields[fact.dcgm]
		field.Fact = fact.name
		fields[fact.dcgm] = field
	}
	return fields
})
