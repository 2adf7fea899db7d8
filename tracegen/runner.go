package tracegen

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Runner is a [gpulog.Sink] that passes batches on, with Results added.
//
// It holds a launch's events until the launch is known to be over. That is when the kernel's record comes,
// when the next replay of its graph begins, when it has been idle for some seconds, or when the process ends.
type Runner struct {
	next       gpulog.Sink
	generators []Generator
	processes  map[*gpulog.Process]*process
	report     Report // has the results for the batch in hand
	heldBytes  int    // of all pending launches, as the caps below count them

	events  quota.Account // for the pending launches
	working quota.Account // for the analysis under way, and the batch's results
}

const (
	// maxHeldBytes caps the events that wait for their launches to end. Past it, a launch loses its events.
	maxHeldBytes = 64 << 20
	// maxTrackedBytes is where even the mark of a launch that lost its events is no longer kept.
	maxTrackedBytes = 2 * maxHeldBytes
	// overheadBytes is roughly what a launch or a log takes besides its data.
	overheadBytes = 128
)

// maxIdle is how many nanoseconds a launch with no new events waits for its kernel's record.
const maxIdle = int64(5 * time.Second)

// noWork stands for the index of a kernel's record that the batch does not have.
const noWork = -1

// NewRunner returns a runner of the given generators.
func NewRunner(next gpulog.Sink, generators ...Generator) *Runner {
	return &Runner{
		next:       next,
		generators: generators,
		processes:  map[*gpulog.Process]*process{},
		events:     quota.Account{Use: quota.Probes},
		working:    quota.Account{Use: quota.Probes},
	}
}

// Consume implements [gpulog.Sink].
func (r *Runner) Consume(b *gpulog.Batch) {
	p := r.processes[b.Process]
	if p == nil {
		p = newProcess()
		r.processes[b.Process] = p
	}

	if slices.ContainsFunc(b.Losses, mayHoldEvents) {
		p.noteLoss(b.Time)
	}
	for i := range b.Logs {
		log := &b.Logs[i]
		if log.Site.Kind == gpulog.Probe && log.Words == recordWords {
			r.collect(p, b, log)
		}
	}

	r.finishTimed(p, b)
	r.finishIdle(p, b)
	if b.Exit != gpulog.Running {
		delete(r.processes, b.Process)
	}

	withResults := *b
	withResults.Results = r.report.results
	r.next.Consume(&withResults)

	r.report.results = nil
	r.working.Close()
}

// mayHoldEvents is false for what CUPTI or OpenCL lost, since events do not pass through them.
func mayHoldEvents(loss gpulog.Loss) bool {
	return loss.Reason != gpulog.Tracer
}

// collect adds a probe's log to its launch.
func (r *Runner) collect(p *process, b *gpulog.Batch, log *gpulog.Log) {
	context := b.Process.Contexts[log.Segment]
	key := launchKeyOf(log, context)
	isEnter := kindOf(log.Site) == Enter

	// A graph's node has the same id in every replay. A thread that enters again shows that the next replay has begun.
	l := p.pending[key]
	if l != nil && isEnter && l.hasEntered(log) {
		r.finish(p, b, key, noWork)
		l = nil
	}

	if l == nil {
		if r.heldBytes > maxTrackedBytes {
			p.noteLoss(b.Time)
			return
		}
		if !r.events.Take(launchBytes) {
			quota.Shed(quota.Probes, 1)
			p.noteLoss(b.Time)
			return
		}
		l = newPendingLaunch(uint8(context.Int("device")))
		p.pending[key] = l
		r.heldBytes += l.bytes
	}
	l.lastActive = b.Time

	if !l.lost {
		r.keep(l, log, isEnter)
	}
}

// keep adds a log to a launch, or else makes the launch lose its events.
func (r *Runner) keep(l *pendingLaunch, log *gpulog.Log, isEnter bool) {
	size := overheadBytes + 8*len(log.Data)
	if r.heldBytes+size > maxHeldBytes {
		r.lose(l)
		return
	}

	held := hold(log)
	memory := held.bytes()
	if isEnter {
		memory += warpBytes
	}
	// A reader with no memory for a site's text calls it Other. What the events' share leaves is for the analyses.
	if log.Site.Format == gpulog.Other || !r.events.TakeShare(memory) {
		l.shed = true
		r.lose(l)
		return
	}

	if isEnter {
		l.enter(log)
	}
	l.logs = append(l.logs, held)
	l.bytes += size
	l.memory += memory
	r.heldBytes += size
}

// lose frees the events of a launch that will get no verdict. It keeps what tells the replays of a graph apart.
func (r *Runner) lose(l *pendingLaunch) {
	memory := launchBytes + len(l.entered)*warpBytes
	r.events.Give(l.memory - memory)
	l.memory = memory

	bytes := overheadBytes * (1 + len(l.entered))
	r.heldBytes -= l.bytes - bytes
	l.bytes = bytes

	l.logs = nil
	l.lost = true
}

// finishTimed finishes the launches whose kernels have a record in the batch.
func (r *Runner) finishTimed(p *process, b *gpulog.Batch) {
	for i := 0; i < len(b.Work) && len(p.pending) > 0; i++ {
		// The record of a graph's node cannot be matched to one replay.
		w := &b.Work[i]
		if w.Kind == gpulog.Kernel && w.Graph == 0 {
			r.finish(p, b, launchKey{context: w.Context, launch: w.Launch}, i)
		}
	}
}

// finishIdle finishes the launches for which no more is to be expected, though no record has come.
func (r *Runner) finishIdle(p *process, b *gpulog.Batch) {
	hasEnded := b.Exit != gpulog.Running
	wasCutShort := b.Exit == gpulog.Unclean || b.Exit == gpulog.Detached
	for _, key := range p.pendingInOrder() {
		l := p.pending[key]
		if wasCutShort {
			l.lost = true
		}
		if hasEnded || l.isIdle(b.Time) {
			r.finish(p, b, key, noWork)
		}
	}
}

// finish analyses a launch, if it has events, and forgets it. work is its record's index in b.Work, or noWork.
func (r *Runner) finish(p *process, b *gpulog.Batch, key launchKey, work int) {
	l := p.pending[key]
	if l == nil {
		return
	}
	delete(p.pending, key)
	r.heldBytes -= l.bytes
	defer r.events.Give(l.memory)
	l.sortLogs()

	launch := Launch{Device: b.Process.Devices[l.device]}
	if work != noWork {
		launch.Work = &b.Work[work]
	}

	r.report.work = work
	before := len(r.report.results)
	switch {
	case l.shed:
		r.report.noMemory(allAnalyses)
	case p.hasAllEvents(l, launch.Work):
		r.analyse(&launch, l.logs)
	default:
		r.report.eventsLost()
	}
	r.working.Force((len(r.report.results) - before) * resultBytes)
}
