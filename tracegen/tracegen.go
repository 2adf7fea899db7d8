// Package tracegen runs analyses over the events that probes record inside kernels.
//
// A [Generator] is one analysis. A [Runner] gathers each launch's events, takes its generators
// through them, and adds their results to the batch that holds the launch.
package tracegen

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Generator is one analysis. Its methods are called in this order for each launch, from one
// goroutine. Events are valid only during the call.
type Generator interface {
	Name() string
	Initialize(*Launch)
	// Event sees an event before any generator has taken in its effects, and PostEvent after all have seen it.
	Event(*Event)
	PostEvent(*Event)
	Finish(*Report)
}

// Base does nothing in each step but Name and Finish. Embed it to leave steps out.
type Base struct{}

// Initialize implements [Generator].
func (Base) Initialize(*Launch) {}

// Event implements [Generator].
func (Base) Event(*Event) {}

// PostEvent implements [Generator].
func (Base) PostEvent(*Event) {}

// Builtin returns a new one of each built-in analysis.
func Builtin() []Generator {
	return []Generator{
		&dimensions{}, &machine{}, &branches{}, &convergence{}, &blockCounts{}, &parallelism{},
		&instructions{}, &memory{}, &bound{}, &dataFlow{}, &races{}, &watch{}, &checker{},
	}
}

// Launch is a launch of which some blocks were sampled.
type Launch struct {
	Work   *gpulog.Work // nil if kernel timers did not see it
	Device gpulog.Facts // empty if not known
}

// Report takes an analysis's results for a launch. A site of "" means the launch as a whole.
type Report struct {
	analysis string
	work     int
	results  []gpulog.Result
}

func (r *Report) add(measure, site string, value float64, total bool, note string) {
	r.results = append(r.results, gpulog.Result{Work: r.work, Analysis: r.analysis, Measure: measure, Site: site, Value: value, Total: total, Note: note})
}

// Count reports a figure that adds up over launches.
func (r *Report) Count(measure, site string, n int) { r.add(measure, site, float64(n), true, "") }

// Value reports a figure that holds for this launch alone.
func (r *Report) Value(measure, site string, v float64) { r.add(measure, site, v, false, "") }

// Ratio reports part/whole as a Value, unless whole is 0.
func (r *Report) Ratio(measure, site string, part, whole int) {
	if whole != 0 {
		r.Value(measure, site, float64(part)/float64(whole))
	}
}

// Finding reports a count with a sentence about it, which also becomes a log line.
func (r *Report) Finding(measure, site string, n int, note string) {
	r.add(measure, site, float64(n), true, note)
}

// NoVerdict says why the analysis cannot conclude.
func (r *Report) NoVerdict(why string) {
	r.Finding("no_verdict", "", 1, r.analysis+" gives no verdict: "+why)
}
