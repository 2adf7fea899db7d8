package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/tally"
)

// The targets.
const (
	totalLimitPercent = 3
	shareLimitPoints  = 1.5
)

const topRows = 8

type comparison struct {
	light, exact tally.Tally
	out          io.Writer
}

func (c comparison) print() {
	c.printCounts()
	c.printTotals()
	c.printTop()
	c.printByClass()
}

func (c comparison) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(c.out, format+"\n", args...)
}

// labels returns those of both tallies, the longest under exact timers first.
func (c comparison) labels() []string {
	both := maps.Clone(c.light)
	maps.Copy(both, c.exact)
	return slices.SortedFunc(maps.Keys(both), func(a, b string) int {
		return cmp.Or(cmp.Compare(c.exact[b].Nanoseconds, c.exact[a].Nanoseconds), cmp.Compare(a, b))
	})
}

func (c comparison) printCounts() {
	copies := c.exact.Sum(gpulog.Copy)
	c.printf("counts of %d kernels, %d copies of %d bytes and %d graph launches are equal: %s",
		c.exact.Sum(gpulog.Kernel).Launches, copies.Launches, copies.Bytes, c.exact.Sum(gpulog.Graph).Launches,
		verdict(maps.Equal(c.light.Counts(), c.exact.Counts())))
	for _, label := range c.labels() {
		if c.light[label].Counts != c.exact[label].Counts {
			c.printf("  light %+v, exact %+v: %s", c.light[label].Counts, c.exact[label].Counts, label)
		}
	}
}

func (c comparison) printTotals() {
	light := c.light.Sum()
	exact := c.exact.Sum()
	off := percentOff(float64(light.Nanoseconds), float64(exact.Nanoseconds))
	c.printf("total time of %.3f s is off by %+.2f%%; within %d%%: %s",
		float64(exact.Nanoseconds)/1e9, off, totalLimitPercent, verdict(math.Abs(off) <= totalLimitPercent))

	shareOff := func(label string) float64 { return share(c.light[label], light) - share(c.exact[label], exact) }
	worst := slices.MaxFunc(c.labels(), func(a, b string) int {
		return cmp.Compare(math.Abs(shareOff(a)), math.Abs(shareOff(b)))
	})
	c.printf("the worst share is off by %+.2f points, for %.60s; within %g: %s",
		shareOff(worst), worst, shareLimitPoints, verdict(math.Abs(shareOff(worst)) <= shareLimitPoints))

	var timed tally.Row
	for _, timing := range light.Timings {
		timed.Nanoseconds += timing.Nanoseconds
	}
	c.printf("light timers timed %d launches: %.2f%% of all, with %.2f%% of the time",
		len(light.Timings), 100*float64(len(light.Timings))/float64(light.Launches), share(timed, light))
}

func (c comparison) printTop() {
	total := c.exact.Sum()
	labels := c.labels()
	c.printf("%7s %8s %9s %7s %9s %7s %9s %7s", "share", "samples", "mean us", "off", "P50 us", "off", "P99 us", "off")
	for _, label := range labels[:min(topRows, len(labels))] {
		light := c.light[label]
		exact := c.exact[label]
		c.printf("%6.1f%% %8d %s %s %s  %.60s", share(exact, total), len(light.Timings),
			cell(mean(light), mean(exact)),
			cell(light.Quantile(0.5), exact.Quantile(0.5)),
			cell(light.Quantile(0.99), exact.Quantile(0.99)),
			label)
	}
}

// classOf sorts kernels by their mean length. Copies and graphs are classes of their own.
func classOf(r tally.Row) string {
	switch {
	case r.Kind != gpulog.Kernel:
		return "a " + r.Kind.String()
	case mean(r) < 2e3:
		return "a kernel under 2 us"
	case mean(r) < 5e3:
		return "a kernel of 2 to 5 us"
	case mean(r) < 20e3:
		return "a kernel of 5 to 20 us"
	default:
		return "a kernel over 20 us"
	}
}

func (c comparison) printByClass() {
	light := tally.Tally{}
	exact := tally.Tally{}
	for label, row := range c.exact {
		light.Add(classOf(row), c.light[label])
		exact.Add(classOf(row), row)
	}

	total := exact.Sum()
	shortestFirst := func(a, b string) int { return cmp.Compare(mean(exact[a]), mean(exact[b])) }
	for _, class := range slices.SortedFunc(maps.Keys(exact), shortestFirst) {
		estimate := mean(light[class])
		truth := mean(exact[class])
		c.printf("%22s: %5.1f%% of the time; a mean of %.2f us is off by %+.2f us (%+.1f%%)",
			class, share(exact[class], total), truth/1e3, (estimate-truth)/1e3, percentOff(estimate, truth))
	}
}

func mean(r tally.Row) float64 { return float64(r.Nanoseconds) / float64(r.Launches) }

// share is in percent.
func share(part, whole tally.Row) float64 {
	return 100 * float64(part.Nanoseconds) / float64(whole.Nanoseconds)
}

func percentOff(estimate, truth float64) float64 { return 100 * (estimate/truth - 1) }

// cell gives a true time in microseconds, and its estimate's error.
func cell(estimate, truth float64) string {
	return fmt.Sprintf("%9.2f %+6.1f%%", truth/1e3, percentOff(estimate, truth))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
