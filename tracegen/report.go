package tracegen

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Report takes an analysis's results for a launch. A site of "" means the launch as a whole.
type Report struct {
	analysis string
	work     int // the launch's index in the batch's Work, or noWork
	results  []gpulog.Result
}

// wholeLaunch is the site of a result that is about no single place in the kernel.
const wholeLaunch = ""

// allAnalyses is the analysis of a result that stands for those of all.
const allAnalyses = "all"

// Count reports a figure that adds up over launches.
func (r *Report) Count(measure, site string, n int) {
	r.add(gpulog.Result{Measure: measure, Site: site, Value: float64(n), Total: true})
}

// Value reports a figure that holds for this launch alone.
func (r *Report) Value(measure, site string, value float64) {
	r.add(gpulog.Result{Measure: measure, Site: site, Value: value})
}

// Finding reports a count with a sentence about it, which also becomes a log line.
func (r *Report) Finding(measure, site string, n int, note string) {
	r.add(gpulog.Result{Measure: measure, Site: site, Value: float64(n), Total: true, Note: note})
}

// ratio reports part/whole as a Value, unless whole is 0.
func (r *Report) ratio(measure, site string, part, whole int) {
	if whole != 0 {
		r.Value(measure, site, float64(part)/float64(whole))
	}
}

// noVerdict says why the analysis cannot conclude.
func (r *Report) noVerdict(why string) {
	r.Finding("no_verdict", wholeLaunch, 1, r.analysis+" gives no verdict: "+why)
}

// eventsLost takes the place of every analysis's results.
func (r *Report) eventsLost() {
	const note = "events were lost, so no analysis gives a verdict: " +
		"sample fewer blocks with GPULOG_SAMPLE, raise GPULOG_RING, or set GPULOG_WHEN_FULL=wait"
	r.analysis = allAnalyses
	r.Finding("no_verdict", wholeLaunch, 1, note)
}

// noMemory takes the place of the results of one analysis, or of allAnalyses.
func (r *Report) noMemory(analysis string) {
	const advice = ": sample fewer blocks with GPULOG_SAMPLE, or raise the exporter's memory limit"
	note := "memory is short, so no analysis gives a verdict"
	if analysis != allAnalyses {
		note = "memory is short, so " + analysis + " gives no verdict"
	}

	quota.Shed(quota.Probes, 1)
	r.analysis = analysis
	r.Finding("no_verdict", wholeLaunch, 1, note+advice)
}

func (r *Report) add(result gpulog.Result) {
	result.Work = r.work
	result.Analysis = r.analysis
	r.results = append(r.results, result)
}
