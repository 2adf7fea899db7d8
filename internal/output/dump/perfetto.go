package dump

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// The phases of Chrome's trace event format, which say what an event is.
const (
	phaseMetadata = "M"
	phaseCounter  = "C"
	phaseInstant  = "i"
	phaseSlice    = "X"
)

// Perfetto returns a sink that writes a timeline for ui.perfetto.dev, in Chrome's trace event format.
func Perfetto(w io.Writer) Sink {
	p := &perfetto{out: newBuffer(w), timelines: map[*gpulog.Process]*timeline{}}
	_, _ = p.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[`)
	return newSink(p)
}

type perfetto struct {
	out       *bufio.Writer
	separator string // what comes before the next event
	timelines map[*gpulog.Process]*timeline
	lastID    int // pids and tids share one sequence
	slices    int // how many have needed a free lane

	// Times are written relative to base, since a double cannot hold a whole date in nanoseconds.
	base    int64
	hasBase bool
}

// timeline is the part that shows one process.
type timeline struct {
	pid   int
	lanes map[track][]*lane
}

func (p *perfetto) Close() error {
	_, _ = fmt.Fprintf(p.out, "\n],\"baseTimeNanoseconds\":%d}\n", p.base)
	return p.out.Flush()
}

func (p *perfetto) writerFor(b *gpulog.Batch) func(*entry) {
	t := p.timelineOf(b.Process)
	if b.Exit != gpulog.Running {
		delete(p.timelines, b.Process)
	}
	return func(e *entry) { p.draw(t, e) }
}

func (p *perfetto) newID() int {
	p.lastID++
	return p.lastID
}

func (p *perfetto) timelineOf(process *gpulog.Process) *timeline {
	if t := p.timelines[process]; t != nil {
		return t
	}
	t := &timeline{pid: p.newID(), lanes: map[track][]*lane{}}
	p.timelines[process] = t

	name := process.Workload()
	if rank := process.Rank(); rank != "" {
		name += " rank " + rank
	}
	p.writeName("process_name", t.pid, 0, text.Label(name))
	return t
}

func (p *perfetto) draw(t *timeline, e *entry) {
	if e.time == noTime || e.track.shows == nothing {
		return
	}
	if !p.hasBase {
		p.base = startOfDayBefore(e.time)
		p.hasBase = true
	}

	if len(e.plotted) > 0 {
		event := p.beginEvent(phaseCounter, e.track.name(), t.pid, 0)
		event = p.appendCategoryAndTime(event, e)
		p.endEvent(event, e.plotted)
		return
	}

	if e.repeats {
		return
	}
	if e.track.hasSums() && e.duration != noDuration {
		e.add("duration_ns", e.duration)
		e.duration = noDuration
	}

	tid := p.takeLane(t, e)
	if e.duration == noDuration {
		event := p.beginEvent(phaseInstant, e.name, t.pid, tid)
		event = p.appendCategoryAndTime(event, e)
		event = append(event, scopeOf(e)...)
		p.endEvent(event, e.fields)
		return
	}

	event := p.beginEvent(phaseSlice, e.name, t.pid, tid)
	event = p.appendCategoryAndTime(event, e)
	event = appendMicroseconds(event, "dur", e.duration)
	p.endEvent(event, e.fields)
}

// scopeOf returns the member that says how far a moment's mark reaches.
func scopeOf(e *entry) string {
	if e.marked {
		return `,"s":"p"` // its process
	}
	return `,"s":"t"` // its row
}

// startOfDayBefore leaves room for records that are older than the first one read.
func startOfDayBefore(unixNanos int64) int64 {
	const day = int64(24 * time.Hour)
	return max(0, unixNanos/day-1) * day
}

// takeLane returns the tid of the row for e. If that row is new, it first writes its name.
func (p *perfetto) takeLane(t *timeline, e *entry) int {
	if e.needsFreeLane() {
		p.boundMemory()
	}
	lanes := t.lanes[e.track]
	if i := placeInLane(lanes, e); i < len(lanes) {
		return lanes[i].tid
	}

	added := &lane{tid: p.newID()}
	if e.needsFreeLane() {
		added.insert(e.interval())
	}
	t.lanes[e.track] = append(lanes, added)
	p.writeName("thread_name", t.pid, added.tid, e.track.name())
	return added.tid
}

// slicesBetweenForgetting bounds what all lanes hold to twice as many slices, and a block each.
const slicesBetweenForgetting = 1 << 18

// boundMemory is called for each slice that a lane will remember.
func (p *perfetto) boundMemory() {
	p.slices++
	if p.slices%slicesBetweenForgetting != 0 {
		return
	}
	for _, t := range p.timelines {
		for _, lanes := range t.lanes {
			for _, l := range lanes {
				l.forgetOlderHalf()
			}
		}
	}
}

func (p *perfetto) writeName(what string, pid, tid int, name string) {
	event := p.beginEvent(phaseMetadata, what, pid, tid)
	p.endEvent(event, []field{{key: "name", value: name}})
}

// beginEvent returns the first members of an event. They lie in the writer's spare room, so nothing
// else may be written before endEvent.
func (p *perfetto) beginEvent(phase, name string, pid, tid int) []byte {
	const format = "%s\n" + `{"ph":"%s","pid":%d,"tid":%d,"name":`
	event := fmt.Appendf(p.out.AvailableBuffer(), format, p.separator, phase, pid, tid)
	return appendString(event, name)
}

func (p *perfetto) endEvent(event []byte, args []field) {
	event = append(event, `,"args":`...)
	event = appendObject(event, args)
	_, _ = p.out.Write(append(event, '}'))
	p.separator = ","
}

func (p *perfetto) appendCategoryAndTime(event []byte, e *entry) []byte {
	event = append(event, `,"cat":`...)
	event = appendString(event, e.kind)
	return appendMicroseconds(event, "ts", max(0, e.time-p.base))
}

// appendMicroseconds writes a member. It avoids floating point, which would round the nanoseconds.
func appendMicroseconds(event []byte, key string, nanos int64) []byte {
	event = append(event, `,"`...)
	event = append(event, key...)
	return fmt.Appendf(event, `":%d.%03d`, nanos/1000, nanos%1000)
}
