package terminal

import (
	"fmt"
	"math"
	"strconv"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// A formatter writes a figure for a table's cell.
type formatter func(float64) string

func whole(n float64) string {
	return strconv.FormatFloat(n, 'f', 0, 64)
}

// noTime stands where nothing was timed. A time of 0 would pass for a measurement.
const noTime = "none"

func timeOf(seconds float64) string {
	if seconds == 0 {
		return noTime
	}
	return phrase.Duration(seconds)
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
		return phrase.Digits(100*ratio) + "%"
	}
	return percent(ratio)
}

func wholePercent(ratio float64) string { return whole(100*ratio) + "%" }

func watts(v float64) string { return whole(v) + " W" }

func celsius(v float64) string { return whole(v) + " °C" }

func joules(v float64) string { return phrase.Digits(v) + " J" }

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
