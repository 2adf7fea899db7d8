// Package phrase writes figures and lists of ranks for people, alike in tables, verdicts and log lines.
package phrase

import (
	"math"
	"strconv"
)

// Digits writes three significant digits, or more for a number above 999. It has at most two decimals.
func Digits(v float64) string {
	// A value just below a power of ten rounds up to it, and so has one more whole digit.
	rounded := v * 1.0005
	decimals := 2
	switch {
	case rounded >= 100:
		decimals = 0
	case rounded >= 10:
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// Duration is empty for a time that is not known, such as the mean of no calls.
func Duration(seconds float64) string {
	const roundsToOne = 0.9995 // in three digits

	switch {
	case math.IsNaN(seconds) || math.IsInf(seconds, 0):
		return ""
	case seconds >= roundsToOne || seconds == 0:
		return Digits(seconds) + " s"
	case seconds >= roundsToOne/1e3:
		return Digits(seconds*1e3) + " ms"
	default:
		return Digits(seconds*1e6) + " µs"
	}
}

// Size writes bytes in binary units.
func Size(bytes float64) string {
	for _, unit := range []string{"B", "KiB", "MiB", "GiB"} {
		if bytes < 1024 {
			return Digits(bytes) + " " + unit
		}
		bytes /= 1024
	}
	return Digits(bytes) + " TiB"
}
