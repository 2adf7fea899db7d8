// Package scale gives a real Prometheus the series of a fleet of GPUs, and measures what they cost it and how fast
// the chart's dashboards and rules are. docs/sizing.md has the commands and their figures.
//
// A shape is one scrape of the real exporter. The fleet stamps shapes out with other labels, and makes their values
// move. It is either written as blocks, or served on loopback.
//
// It is a module of its own, since it needs Prometheus's packages.
package scale
