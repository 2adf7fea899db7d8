package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// estimateMark starts an estimate, the name of a row whose times are all estimates, and the notes on those.
const estimateMark = "≈ "

// Nothing fills the last cell of a row that has nothing to say there.
const Nothing = "-"

func marked(text string, estimated bool) string {
	if estimated {
		return estimateMark + text
	}
	return text
}

func (c Cell) marked(estimated bool) Cell {
	c.Text = marked(c.Text, estimated)
	return c
}

func words(text string) Cell { return Cell{Text: text} }

func name(text string) Cell { return Cell{Text: text, IsName: true} }

// numeral is for a rank or an index, which mostly is a number.
func numeral(text string) Cell {
	n, err := strconv.Atoi(text)
	return Cell{Text: text, Value: float64(n), IsFigure: err == nil}
}

// figure is empty where the formatter has no text for the value.
func figure(value float64, format formatter) Cell {
	text := format(value)
	if text == "" {
		return Cell{}
	}
	return Cell{Text: text, Value: value, IsFigure: true}
}

// unlessZero leaves the cell empty for a counter that has not moved.
func unlessZero(value float64, format formatter) Cell {
	if value == 0 {
		return Cell{}
	}
	return figure(value, format)
}

// change says how a figure differs between two runs. It is empty where they cannot be compared.
func change(before, after float64) Cell {
	ratio := after / before
	switch {
	case math.IsNaN(ratio) || math.IsInf(before+after, 0):
		return Cell{}
	case before == 0:
		return Cell{Text: "new", Value: math.MaxFloat64, IsFigure: true}
	case after == 0:
		return Cell{Text: "gone", Value: -1, IsFigure: true}
	default:
		return Cell{Text: fmt.Sprintf("%+.1f%%", 100*(ratio-1)), Value: ratio - 1, IsFigure: true}
	}
}

// callsColumn shows calls as a total, or as a rate if it has a period.
type callsColumn struct {
	period time.Duration
}

func (c callsColumn) heading() string {
	if c.period > 0 {
		return "CALLS/s"
	}
	return "CALLS"
}

func (c callsColumn) format(calls float64) string {
	if c.period > 0 {
		return phrase.Digits(calls / c.period.Seconds())
	}
	return whole(calls)
}
