package gpulog

// Result is one figure from an analysis of a kernel's launch. Package tracegen adds results to a batch on its way to a
// sink. They are never in a file, since they can be worked out again from its logs.
type Result struct {
	Work     int // the launch's index in the batch's Work, or -1 if it was not timed
	Analysis string
	Measure  string
	Site     string // empty for the launch as a whole
	Value    float64
	Total    bool   // the values of several launches add up
	Note     string // a verdict or a fault, in words
}

var resultRules = rules[Result]{fold: discard[Result], detach: (*Result).detach}

// detach points the result at the place that its launch is about to get in another batch.
func (r *Result) detach(to *Batch) {
	if r.Work >= 0 {
		r.Work += len(to.Work)
	}
}
