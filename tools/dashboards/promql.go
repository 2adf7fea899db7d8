package main

import "fmt"

func rateBy(labels, counter string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s{$}[$]))", labels, counter)
}

func increaseBy(labels, counter string) string {
	return fmt.Sprintf("sum by (%s) (increase(%s{$}[$]))", labels, counter)
}

// totalBy gives what a counter gained in the dashboard's whole time range.
func totalBy(labels, counter string) string {
	return fmt.Sprintf("sum by (%s) (increase(%s{$}[$$]))", labels, counter)
}

func quantileBy(labels string, q float64, histogram string) string {
	return fmt.Sprintf("histogram_quantile(%g, %s)", q, rateBy(labels, histogram))
}

// ratio has no value while its denominator is zero.
func ratio(numerator, denominator string) string {
	return fmt.Sprintf("(%s) / ((%s) > 0)", numerator, denominator)
}

// meanBy gives the seconds for each call.
func meanBy(labels, seconds, calls string) string {
	return ratio(rateBy(labels, seconds), rateBy(labels, calls))
}

// sharesOf divides each series by the sum of them all, so they add up to 100%.
func sharesOf(parts string) string {
	return fmt.Sprintf("((%s) > 0) / scalar(sum(%s))", parts, parts)
}

// meanDuration gives that of each "kernel" or "graph", from rateBy or totalBy.
// It leaves out launches that never got a time.
func meanDuration(what string, by func(labels, counter string) string) string {
	launches := by(what, "gpu_"+what+"_launches_total")
	untimed := by(what, "gpu_"+what+"_untimed_launches_total")
	return ratio(by(what, "gpu_"+what+"_seconds_total"), fmt.Sprintf("%s - %s or %s", launches, untimed, launches))
}

// onlyTop narrows an expression to where a counter gained most in the whole time range.
// A plain topk chooses anew at each step, and so fills a legend with lines that come and go.
func onlyTop(n int, labels, counter string) string {
	return fmt.Sprintf(" and on (%s) topk(%d, sum by (%s) (increase(%s{$}[$$] @ end())))", labels, n, labels, counter)
}

// relabel sets a label from another one's value, where that matches.
func relabel(expr, target, replacement, source, pattern string) string {
	return fmt.Sprintf("label_replace(%s, %q, %q, %q, %q)", expr, target, replacement, source, pattern)
}

func withLabel(expr, name, text string) string {
	return relabel(expr, name, text, "", "")
}

// withSlice adds the label "slice": the start of a MIG instance's UUID, and nothing for a whole GPU.
func withSlice(expr string) string {
	return relabel(expr, "slice", "$1", "uuid", "(MIG-.{1,8}).*")
}

// withPlace adds the label "place": a series' pod, or outside Kubernetes its exporter's address.
func withPlace(expr string) string {
	return relabel(relabel(expr, "place", "$1", "instance", "(.*)"), "place", "$1", "pod", "(.+)")
}

// withRank adds the label "of_rank", for a legend that also reads well with no rank.
func withRank(expr string) string {
	return relabel(expr, "of_rank", "of rank $1", "rank", "(.+)")
}

func labelValues(selector, name string) string {
	return fmt.Sprintf("label_values(%s, %s)", selector, name)
}
