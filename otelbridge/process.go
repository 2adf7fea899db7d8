package otelbridge

import (
	"time"

	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/lineage"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

// process is what the bridge keeps for one producer.
//
// A record takes three steps to become a span. It is chosen, if the budget has room for it (choose.go). It is placed
// in a trace, once its parents are known (place.go). It is sent, together with its group if it has one (group.go).
// A log line waits for the span of the launch that wrote it (lines.go). Stalls and crashes pass all of this
// by (incidents.go).
type process struct {
	*Bridge
	source *gpulog.Process
	found  *analysis.Findings
	ids    idSource
	caller caller // from its TRACEPARENT
	ending bool   // this batch is its last, so nothing may wait

	isUndated bool
	dateShift int64 // what is added to the times of an undated process, from its first span on

	// These are caches.
	origins      map[int]*origin // by device, or noDevice
	descriptions recent.Map[descriptionKey, *description]

	// These serve choosing.
	baselines  baselines
	leftOut    leftOut
	workSpans  uint64 // how many have been made
	graphSpans recent.Map[lineage.Replay, *span]

	// These serve placing.
	unplaced     []*span
	regionSpans  recent.Map[uint64, *span]  // by the region's id
	callerTraces recent.Map[uint64, *trace] // by a hash of the trace's id
	stepSpans    recent.Map[uint64, *span]  // by the step's number
	window       *group                     // the one that takes new members, if any
	// A region that ended by this time may have had a span that is forgotten, and must not get a second.
	forgottenUntil int64

	// These hold spans that are placed and not yet sent.
	ready      []*span
	groups     []*group
	unfinished map[uint64]*span // of regions that have not ended, by id

	lines        []*line                // those not yet sent
	linesWaiting lineage.Waiting[*line] // those of them that wait for a launch's record

	stallSpan oteltrace.SpanContext // of the last stall, which the line about its end links to

	waiting     quota.Account // for the spans and lines that are not yet sent
	originsHeld quota.Account
}

// maxCached bounds each of the maps and lists that a workload could make grow without end.
const maxCached = 4096

func (b *Bridge) newProcess(source *gpulog.Process, found *analysis.Findings) *process {
	p := &process{
		Bridge:       b,
		source:       source,
		found:        found,
		ids:          newIDSource(source.Facts["session"]),
		caller:       parseTraceparent(source.Facts["TRACEPARENT"]),
		isUndated:    source.IsUndated(),
		origins:      map[int]*origin{},
		descriptions: newDescriptions(),
		baselines:    baselines{account: quota.Account{Use: quota.Lineage}},
		callerTraces: recent.Map[uint64, *trace]{Use: quota.Lineage, Bytes: recent.Each[*trace](traceBytes)},
		unfinished:   map[uint64]*span{},
		waiting:      quota.Account{Use: quota.Queues},
		originsHeld:  quota.Account{Use: quota.Processes},
	}
	p.graphSpans = parentSpans[lineage.Replay](p.shedParent)
	p.stepSpans = parentSpans[uint64](p.shedParent)
	p.regionSpans = parentSpans[uint64](p.forgetRegionSpan)
	return p
}

// add takes in one batch, and sends what is complete.
func (p *process) add(b *gpulog.Batch) {
	p.ending = b.Exit != gpulog.Running

	// Lines come first, since a launch that wrote one has a higher priority.
	if p.logs != nil {
		p.chooseLines(b)
	}

	if p.spans != nil {
		p.spanBudget.Fill(b.Time)
		p.chooseRegions(b.Regions)
		p.chooseCollectives(b.Collectives)
		p.chooseWork(b)
		p.chooseSamples(b.Samples)
		p.linkGraphLines()
		p.countLeftOut()
		p.placeChosen()
		p.sendSpans()
	}

	if p.logs != nil {
		p.sendLines()
	}
}

// since returns the nanoseconds from a time until now, on the clock of the process's batches.
func (p *process) since(then int64) int64 { return p.found.Now - then }

// dateOf returns a span's start or end in Unix nanoseconds. A store would drop spans from 1970 as expired, so those
// of an undated process are moved, all by the same amount, to when the first is sent.
func (p *process) dateOf(at int64) uint64 {
	if p.isUndated && p.dateShift == 0 {
		p.dateShift = time.Now().UnixNano() - at
	}
	return uint64(at + p.dateShift)
}
