package terminal

import (
	"fmt"
	"math"
	"strconv"
)

// A formatter writes a figure for a table's cell.
type formatter func(float64) string

// digits writes three significant digits, or more for a number above 999. It has at most two decimals.
func digits(v float64) string {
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

func whole(n float64) string {
	return strconv.FormatFloat(n, 'f', 0, 64)
}

// duration is empty for a time that is not known, such as the mean of no calls.
func duration(seconds float64) string {
	const roundsToOne = 0.9995 // in three digits

	switch {
	case math.IsNaN(seconds) || math.IsInf(seconds, 0):
		return ""
	case seconds >= roundsToOne || seconds == 0:
		return digits(seconds) + " s"
	case seconds >= roundsToOne/1e3:
		return digits(seconds*1e3) + " ms"
	default:
		return digits(seconds*1e6) + " µs"
	}
}

func size(bytes float64) string {
	for _, unit := range []string{"B", "KiB", "MiB", "GiB"} {
		if bytes < 1024 {
			return digits(bytes) + " " + unit
		}
		bytes /= 1024
	}
	return digits(bytes) + " TiB"
}

func percent(ratio float64) string {
	if math.IsNaN(ratio) {
		return ""
	}
	return strconv.FormatFloat(100*ratio, 'f', 1, 64) + "%"
}

// smallPercent has a second decimal for a share below 1%.
func smallPercent(ratio float64) string {
	if ratio < 0.01 {
		return digits(100*ratio) + "%"
	}
	return percent(ratio)
}

func wholePercent(ratio float64) string { return whole(100*ratio) + "%" }

func watts(v float64) string { return whole(v) + " W" }

func celsius(v float64) string { return whole(v) + " °C" }

func joules(v float64) string { return digits(v) + " J" }

// unlessZero leaves the cell empty for a counter that has not moved.
func unlessZero(v float64, format formatter) string {
	if v == 0 {
		return ""
	}
	return format(v)
}

// change writes how a figure differs between two runs. It is empty where they cannot be compared.
func change(before, after float64) string {
	ratio := after / before
	switch {
	case math.IsNaN(ratio) || math.IsInf(before+after, 0):
		return ""
	case before == 0:
		return "new"
	case after == 0:
		return "gone"
	default:
		return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
	}
}
