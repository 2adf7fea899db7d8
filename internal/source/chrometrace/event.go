package chrometrace

import (
	"errors"
	"math"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/names"
)

// category is what an event is.
type category uint8

const (
	ignored       category = iota
	uncategorised          // it has no "cat", so its row says what it is
	rowName                // it names a process or a thread
	kernel
	memcpy
	memset
	annotation
	runtimeCall
	pythonCall
)

func (c category) isWork() bool { return c == kernel || c == memcpy || c == memset }

// The values of "ph" that are read.
const (
	completePhase = `"X"` // it has both a start and a duration
	metadataPhase = `"M"`
)

// event holds an event's members as JSON. They are valid only until the decoder reads on.
type event struct {
	category category
	name     []byte
	ts, dur  []byte // in microseconds
	pid, tid []byte // its row; for work on a GPU, mostly its device and its stream
	args     []byte

	start, end int64 // in nanoseconds since the base time; both 0 if it has no times
}

// parse fills e from an object. It reports false as soon as it sees that the event is of no interest.
func (e *event) parse(object []byte) bool {
	withoutCat := ignored
	for key, value := range members(object) {
		switch string(key) {
		case "ph":
			switch string(value) {
			case completePhase, `"x"`:
				withoutCat = uncategorised
			case metadataPhase:
				withoutCat = rowName
			default:
				return false
			}
		case "cat":
			e.category = categoryOf(value)
			if e.category == ignored {
				return false
			}
		case "name":
			e.name = value
		case "ts":
			e.ts = value
		case "dur":
			e.dur = value
		case "pid":
			e.pid = value
		case "tid":
			e.tid = value
		case "args":
			e.args = value
		}
	}
	if e.category == ignored || withoutCat == rowName {
		e.category = withoutCat
	}
	return e.category != ignored
}

const (
	// maxTime bounds both an event's times and the time that they count from, so that their sum cannot overflow.
	maxTime = math.MaxInt64 / 2
	// longestEvent tells an event whose start the profiler never got. It then seems to have run since 1970.
	longestEvent = int64(365 * 24 * time.Hour)
)

var errBadTimes = errors.New("its ts or dur is negative, too large or not a number")

// readTimes sets the event's start and end.
func (e *event) readTimes() error {
	start, isStartValid := nanoseconds(e.ts)
	duration, isDurationValid := nanoseconds(e.dur)
	if !isStartValid || !isDurationValid || duration > maxTime-start {
		return errBadTimes
	}
	if !isAbsent(e.ts) && duration <= longestEvent {
		e.start = start
		e.end = start + duration
	}
	return nil
}

// readEvent adds an event to the batch or the timeline, if it is of interest.
func (r *reader) readEvent(object []byte) error {
	r.clues.noteEvent(object)
	var e event
	if !e.parse(object) {
		return nil
	}
	if e.category == rowName {
		r.nameRow(&e)
		return nil
	}

	if err := e.readTimes(); err != nil {
		return err
	}
	if e.start != 0 && (r.firstTime == 0 || e.start < r.firstTime) {
		r.firstTime = e.start
	}

	switch {
	case e.category.isWork():
		r.addKinetoWork(&e)
	case e.category == annotation:
		r.addAnnotation(&e)
	case e.category == runtimeCall:
		r.clues.add(runtimeCalls)
		r.addHostEvent(&e)
	case e.category == pythonCall:
		r.addHostEvent(&e)
	case string(e.pid) == operatorsOnGPU:
		r.addOperator(&e)
	case string(e.pid) != operatorsOnHost:
		r.addXLAEvent(&e, object)
	}
	return nil
}

// work returns what all profilers say alike of work on a GPU. No work takes no time, so a duration of 0 is none.
func (e *event) work() gpulog.Work {
	w := gpulog.Work{Start: e.start, End: e.end, Count: 1, Stream: uint32(firstNumber(e.tid))}
	if e.start == e.end {
		w.Flags = gpulog.Untimed
	}
	return w
}

func (r *reader) addWork(w *gpulog.Work) {
	r.hasWork = true
	r.batch.Work = append(r.batch.Work, *w)
}

// addRegion takes a name as JSON, and the number of a step or nil.
func (r *reader) addRegion(e *event, name, step []byte) {
	r.lastRegion++
	region := gpulog.Region{
		ID:     r.lastRegion,
		Name:   r.nameID(r.annotations, name),
		Start:  e.start,
		End:    e.end,
		Thread: uint32(firstNumber(e.tid)),
		Count:  1,
	}
	if e.end != 0 {
		region.Flags |= gpulog.HasHostTime
	}
	if step != nil {
		region.Step = int64(firstNumber(step))
		region.Flags |= gpulog.HasStep
	}
	r.batch.Regions = append(r.batch.Regions, region)
}

// nameID returns the id in the process's dictionary of a name that is given as JSON.
func (r *reader) nameID(table *names.Table, name []byte) uint32 {
	if id := table.Find(textOf(name)); id != 0 {
		return id
	}

	text := unquote(name)
	_, _ = r.content.WriteString(text) // a hash never fails to write
	return table.ID(text)
}
