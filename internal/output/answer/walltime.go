package answer

import (
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// WallTime has the figures behind the answer for one workload. Its shares are of the whole time.
type WallTime struct {
	Workload    string
	Sentences   []string // its whole answer
	MainReason  string   // such as "21% synchronising at train.py:9"; "" if none is notable
	Estimated   bool
	StepSeconds float64 // 0 if no steps are known

	IdleShare float64
	Reasons   []Reason // the costliest first; they add up to IdleShare
}

// Reason is why a GPU was idle for a share of the time.
type Reason struct {
	Name  string // as in the metrics
	Words string // such as "waiting for the host"
	Share float64
	Lines []Line // the costliest first
}

// Line is where the host was for a share of the time.
type Line struct {
	Label string
	Share float64
}

// BusyShare returns the rest of the time.
func (w WallTime) BusyShare() float64 { return 1 - w.IdleShare }

// WallTimes returns those of the workloads that get an answer, the longest first.
func WallTimes(t totals.Totals) []WallTime {
	var all []WallTime
	for _, w := range measuredWorkloads(t) {
		all = append(all, w.wallTime())
	}
	return all
}

func (w *workload) wallTime() WallTime {
	// In a short period, idle time can run ahead of the elapsed time.
	seconds := max(w.seconds(), sum(w.idle))
	wall := WallTime{
		Workload:  w.name,
		Sentences: append([]string{w.headline()}, w.reasonLines()...),
		Estimated: w.estimated,
		IdleShare: sum(w.idle) / seconds,
	}
	if w.steps > 0 {
		wall.StepSeconds = w.stepSeconds / w.steps
	}
	if notable := w.notableReasons(); len(notable) > 0 {
		wall.MainReason = w.describe(notable[0])
	}

	for _, r := range w.costliestReasons() {
		figures := Reason{Name: r.name, Words: phrase.IdleReason(r.name), Share: r.seconds / seconds}
		for _, line := range totals.KeysByLargest(r.byLine) {
			figures.Lines = append(figures.Lines, Line{Label: line, Share: r.byLine[line] / seconds})
		}
		wall.Reasons = append(wall.Reasons, figures)
	}
	return wall
}
