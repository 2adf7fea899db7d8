package main

import "fmt"

func rateBy(labels, counter string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s{$}[$]))", labels, counter)
}

func increaseBy(labels, counter string) string {
	return fmt.Sprintf("sum by (%s) (increase(%s{$}[$]))", labels, counter)
}

func quantileBy(labels string, q float64, histogram string) string {
	return fmt.Sprintf("histogram_quantile(%g, %s)", q, rateBy(labels, histogram))
}

// meanBy gives the seconds for each call. It has no value while there are no calls.
func meanBy(labels, seconds, calls string) string {
	return fmt.Sprintf("%s / (%s > 0)", rateBy(labels, seconds), rateBy(labels, calls))
}

// meanDuration gives that of each "kernel" or "graph". It leaves out launches that never got a time.
func meanDuration(what string) string {
	rate := func(counter string) string { return rateBy(what, "gpu_"+what+"_"+counter) }
	launches := rate("launches_total")
	timed := fmt.Sprintf("(%s - %s or %s)", launches, rate("untimed_launches_total"), launches)
	return fmt.Sprintf("%s / (%s > 0)", rate("seconds_total"), timed)
}
