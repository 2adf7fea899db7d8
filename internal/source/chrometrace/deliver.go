package chrometrace

import (
	"cmp"
	"fmt"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const recordsInBatch = 2048

// earliestDate is in 2001. A trace that starts before it counts from its own start, or from the machine's.
const earliestDate = int64(1e18)

func (r *reader) endBatchIfFull() {
	if len(r.batch.Work)+len(r.batch.Regions)+len(r.batch.Losses) >= recordsInBatch {
		r.endBatch()
	}
}

// endBatch puts the batch in the backlog. If it is the last, or finds no room, it is delivered after the backlog.
func (r *reader) endBatch() {
	defer r.batch.Reset()

	if r.streaming == nil {
		for _, records := range recordBytes(&r.batch) {
			_, _ = r.content.Write(records) // a hash never fails to write
		}
		if r.batch.Exit == gpulog.Running {
			r.streaming = r.backlog.add(&r.batch)
			if r.streaming == nil {
				return
			}
		}
		r.deliverBacklog()
	}
	r.deliver(&r.batch)
}

// deliverBacklog first gives the process its session, from which the ids of its spans are derived. That depends on all
// that the trace has said, and not on its file's name or encoding.
func (r *reader) deliverBacklog() {
	process := r.batch.Process
	_, _ = fmt.Fprint(r.content, r.baseTime, r.firstTime, process.Facts, process.Devices)
	process.Facts["session"] = fmt.Sprintf("%016x", r.content.Sum64())
	if r.baseTime+r.firstTime < earliestDate {
		process.MarkUndated()
	}

	if err := r.backlog.drain(r.deliver); err != nil {
		r.countLoss()
		r.faults.addGrave(err)
	}
}

func (r *reader) deliver(b *gpulog.Batch) {
	for i := range b.Work {
		w := &b.Work[i]
		r.lastTime = cmp.Or(w.End, r.lastTime)
		w.Start, w.End = r.dates(w.Start, w.End)
		w.Stack = r.timeline.StackOf(w.Correlation)
	}
	for i := range b.Idle {
		b.Idle[i].Time += r.baseTime
	}
	for i := range b.Elapsed {
		b.Elapsed[i].End += r.baseTime
		b.Elapsed[i].LastLaunch += r.baseTime
	}
	for i := range b.Regions {
		region := &b.Regions[i]
		region.Start, region.End = r.dates(region.Start, region.End)
	}
	b.Process = r.batch.Process
	r.sink.Consume(b)
}

// dates turns an event's times into Unix time. One with no times follows the work before it, so that it lies within the
// run. The base time may be months before that.
func (r *reader) dates(start, end int64) (startDate, endDate int64) {
	if end == 0 {
		start = cmp.Or(r.lastTime, r.firstTime)
		end = start
	}
	return r.baseTime + start, r.baseTime + end
}
