// Package answer says in a few plain lines where a job's time went: how much of it the GPU was idle, why and at which
// line, and how long a step takes. It gives advice only for a reason that costs much.
package answer

import (
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// MostLines is the longest answer, with the verdicts before it.
const MostLines = 5

const (
	leastSeconds = 1    // on each GPU; any less has too few samples
	leastShare   = 0.05 // of the time, for a reason to get a line
	nearlyAll    = 0.8  // of a reason's time, for one line to stand for it
	idlerBy      = 0.1  // of the time, for a rank to be named as the idlest
)

// Lines returns the answer in at most so many lines, but in at least one. It has none if no idle time was measured.
func Lines(t totals.Totals, most int) []string {
	most = max(1, most)
	workloads := measuredWorkloads(t)
	several := len(workloads) > 1
	workloads = workloads[:min(len(workloads), most)]

	var lines []string
	for _, w := range workloads {
		own := append([]string{w.headline()}, w.reasonLines()...)
		if several {
			own[0] = w.name + ": " + own[0]
		}
		lines = append(lines, own[:min(len(own), most/len(workloads))]...)
	}
	return lines
}

// measuredWorkloads returns those with enough time for an answer, the longest first, and without their warm-up.
func measuredWorkloads(t totals.Totals) []*workload {
	t, afterWarmUp := t.Steady()
	estimated := t.Coverage(gpulog.Kernel, gpulog.Graph).IsEstimated()

	var workloads []*workload
	for _, w := range workloadsOf(t) {
		if w.seconds() >= leastSeconds*float64(w.gpuCount()) {
			w.estimated = estimated
			w.afterWarmUp = afterWarmUp
			workloads = append(workloads, w)
		}
	}
	return workloads
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*min(1, share)) }

func (w *workload) headline() string {
	share := sum(w.idle) / w.seconds()
	idle := percent(share)
	if w.estimated {
		idle = "≈ " + idle
	}
	subject := "GPU"
	if w.gpuCount() > 1 {
		subject = "GPUs"
	}

	line := fmt.Sprintf("%s idle %s of %s", subject, idle, phrase.Duration(w.seconds()/float64(w.gpuCount())))
	if w.afterWarmUp {
		line += " after the warm-up"
	}
	if rank, most := w.idlestRank(); most >= share+idlerBy {
		line += fmt.Sprintf(", and %s in %s", percent(most), phrase.RankName(rank))
	}
	if w.steps > 0 {
		line += fmt.Sprintf(". Steps take %s, by the rhythm of launches", phrase.Duration(w.stepSeconds/w.steps))
	}
	return line + "."
}

func (w *workload) idlestRank() (rank string, share float64) {
	shares := map[string]float64{}
	for rank, seconds := range w.elapsed {
		if seconds >= leastSeconds {
			shares[rank] = w.idle[rank] / seconds
		}
	}
	if len(shares) < 2 {
		return "", 0
	}
	rank = totals.KeysByLargest(shares)[0]
	return rank, shares[rank]
}

func (w *workload) reasonLines() []string {
	var lines []string
	for _, r := range w.notableReasons() {
		words := wording[r.name]
		line := r.hottestLine()
		text := w.describe(r) + w.calls(r.calls[line]) + "."
		if words.isWorthAdvice(line, r.seconds/w.seconds(), r.byLine[line]/w.seconds()) {
			text += " " + words.advice
		}
		lines = append(lines, text)
	}
	return lines
}

// notableReasons returns those that get a line, the costliest first.
func (w *workload) notableReasons() []*reason {
	return slices.DeleteFunc(w.costliestReasons(), func(r *reason) bool {
		_, known := wording[r.name]
		return !known || r.seconds/w.seconds() < leastShare
	})
}

// describe returns text such as "21% synchronising at train.py:9".
func (w *workload) describe(r *reason) string {
	return percent(r.seconds/w.seconds()) + " " + phrase.IdleReason(r.name) + w.place(r, r.hottestLine())
}

// hottestLine returns "" if no line is known.
func (r *reason) hottestLine() string {
	if len(r.byLine) == 0 {
		return ""
	}
	return totals.KeysByLargest(r.byLine)[0]
}

// place says where a reason's time went, and how much of it if that is not nearly all.
func (w *workload) place(r *reason, line string) string {
	share := r.byLine[line] / w.seconds()
	if percent(share) == percent(0) {
		return ""
	}
	at := " " + phrase.At(line)
	if r.byLine[line] >= nearlyAll*r.seconds {
		return at
	}
	return ", " + percent(share) + at
}

// calls says how often a line synchronised.
func (w *workload) calls(count float64) string {
	if count == 0 {
		return ""
	}
	if w.steps == 0 {
		return fmt.Sprintf(": %.0f calls", count)
	}

	steps := w.seconds() / (w.stepSeconds / w.steps)
	switch each := count / steps; {
	case each < 0.9:
		return fmt.Sprintf(": %.0f calls", count)
	case each < 1.5:
		return fmt.Sprintf(": %.0f calls, one a step", count)
	default:
		return fmt.Sprintf(": %.0f calls, about %.0f a step", count, each)
	}
}
