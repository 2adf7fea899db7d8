package tracegen

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Runner is a gpulog.Sink that passes batches on, with Results added.
type Runner struct {
	next       gpulog.Sink
	generators []Generator
	processes  map[*gpulog.Process]*process
	report     Report
	held       int // bytes of events
}

// MaxHeld is the most bytes of events that wait for their launches to end. Past it they are lost.
const MaxHeld = 64 << 20

// patience is how long a launch with no new events waits for its kernel's record.
const patience = int64(5 * time.Second)

// NewRunner returns a runner of the given generators.
func NewRunner(next gpulog.Sink, generators ...Generator) *Runner {
	return &Runner{next: next, generators: generators, processes: map[*gpulog.Process]*process{}}
}

type process struct {
	probes   map[*gpulog.Site]*Probe
	launches map[launchKey]*launch
	lostAt   int64 // when records were last found missing
}

type launchKey struct{ context, launch uint32 }

type launch struct {
	device  uint8
	logs    []gpulog.Log
	entered map[[4]uint32]uint32 // the lanes of each warp that have begun
	bytes   int
	heard   int64
	lost    bool
}

// Consume implements gpulog.Sink.
func (r *Runner) Consume(b *gpulog.Batch) {
	p := r.processes[b.Process]
	if p == nil {
		p = &process{probes: map[*gpulog.Site]*Probe{}, launches: map[launchKey]*launch{}}
		r.processes[b.Process] = p
	}
	r.report.results = r.report.results[:0]
	if slices.ContainsFunc(b.Losses, func(l gpulog.Loss) bool { return l.Reason != gpulog.Tracer }) {
		p.lostAt = cmp.Or(b.Time, math.MaxInt64)
	}
	for i := range b.Logs {
		if l := &b.Logs[i]; l.Site.Kind == gpulog.Probe && l.Words == 2 {
			r.collect(p, b, l)
		}
	}
	for i := 0; i < len(b.Work) && len(p.launches) > 0; i++ {
		// A graph's node has the same id in every replay, so its record cannot be matched.
		if w := &b.Work[i]; w.Kind == gpulog.Kernel && w.Graph == 0 {
			r.finish(p, b, launchKey{w.Context, w.Launch}, i)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.launches), func(a, b launchKey) int { return cmp.Compare(a.launch, b.launch) }) {
		if l := p.launches[key]; b.Exit != gpulog.Running || b.Time-l.heard > patience && l.heard != 0 {
			l.lost = l.lost || b.Exit == gpulog.Unclean || b.Exit == gpulog.Detached
			r.finish(p, b, key, -1)
		}
	}
	if b.Exit != gpulog.Running {
		delete(r.processes, b.Process)
	}
	with := *b
	with.Results = r.report.results
	r.next.Consume(&with)
}

func (r *Runner) collect(p *process, b *gpulog.Batch, log *gpulog.Log) {
	if p.probes[log.Site] == nil {
		p.probes[log.Site] = parseProbe(log.Site)
	}
	context := b.Process.Contexts[log.Segment]
	key := launchKey{cmp.Or(uint32(context.Int("context")), ^uint32(log.Segment)), log.Launch}
	warp, enters := [4]uint32{log.BlockX, uint32(log.BlockY), uint32(log.BlockZ), uint32(log.FirstThread)}, p.probes[log.Site].Kind == Enter
	l := p.launches[key]
	if l != nil && enters && l.entered[warp]&log.Mask != 0 { // the next replay of a graph
		r.finish(p, b, key, -1)
		l = nil
	}
	const overhead = 128
	size := overhead + 8*len(log.Data)
	if l == nil {
		if r.held > 2*MaxHeld {
			p.lostAt = cmp.Or(b.Time, math.MaxInt64)
			return
		}
		l = &launch{device: uint8(context.Int("device")), entered: map[[4]uint32]uint32{}, bytes: overhead}
		p.launches[key], r.held = l, r.held+overhead
	}
	if l.heard = b.Time; r.held+size > MaxHeld || l.lost {
		l.lost = true
		return
	}
	if enters {
		l.entered[warp] |= log.Mask
	}
	kept := *log
	kept.Data = slices.Clone(log.Data)
	l.logs, l.bytes, r.held = append(l.logs, kept), l.bytes+size, r.held+size
}

// finish analyses a launch, if it has events. work is its record's index in b, or -1.
func (r *Runner) finish(p *process, b *gpulog.Batch, key launchKey, work int) {
	l := p.launches[key]
	if l == nil {
		return
	}
	delete(p.launches, key)
	r.held -= l.bytes
	// A frame can be delivered before an earlier one that was still on its way.
	slices.SortStableFunc(l.logs, func(a, b gpulog.Log) int { return cmp.Compare(a.Clock, b.Clock) })
	about, began := Launch{Device: b.Process.Devices[l.device]}, int64(0)
	if work >= 0 {
		about.Work, began = &b.Work[work], b.Work[work].Start
		l.lost = l.lost || about.Work.Flags&gpulog.Untimed != 0
	} else if len(l.logs) > 0 {
		began = l.logs[0].Time - patience
	}
	if r.report.work = work; l.lost || p.lostAt != 0 && p.lostAt >= began {
		r.report.analysis = "all"
		r.report.Finding("no_verdict", "", 1, "events were lost, so no analysis gives a verdict: sample fewer blocks with GPULOG_SAMPLE, raise GPULOG_RING, or set GPULOG_WHEN_FULL=wait")
		return
	}
	for _, g := range r.generators {
		g.Initialize(&about)
	}
	var e Event
	for i := range l.logs {
		e.fill(p.probes[l.logs[i].Site], &l.logs[i])
		for _, g := range r.generators {
			g.Event(&e)
		}
		for _, g := range r.generators {
			g.PostEvent(&e)
		}
	}
	for _, g := range r.generators {
		r.report.analysis = g.Name()
		g.Finish(&r.report)
	}
}
