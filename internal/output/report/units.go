package report

import (
	"math"
	"strconv"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// A formatter writes a figure for a table's cell.
type formatter func(float64) string

func whole(n float64) string {
	return strconv.FormatFloat(n, 'f', 0, 64)
}

// counted returns text such as "1 record" or "2 records".
func counted(n float64, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return whole(n) + " " + several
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

func gigabytesPerSecond(bytes float64) string { return phrase.Digits(bytes/1e9) + " GB/s" }
