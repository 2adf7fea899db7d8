package dump

import (
	"fmt"
	"strings"
)

// track identifies a named row of a process's timeline. It is not just its name, which would have
// to be formatted for every record.
type track struct {
	shows  trackContent
	device uint8  // of a stream or of memory
	id     uint32 // of a stream or a thread
	label  string // a kind of record or of memory, or a fixed name
}

type trackContent uint8

const (
	nothing trackContent = iota // the entry is left off the timeline
	recordsOfKind
	fixedName
	workOnStream
	graphsOnStream
	samplesOnStream
	estimatesOnDevice
	idleOnDevice
	elapsedOnDevice
	regionsOfThread
	memoryOfKind
	memoryOnDevice
)

func (t track) name() string {
	switch t.shows {
	case recordsOfKind:
		return strings.TrimSuffix(t.label, "s") + "s" // in the plural, if it is not already
	case workOnStream:
		return fmt.Sprintf("GPU %d stream %d", t.device, t.id)
	case graphsOnStream:
		return fmt.Sprintf("GPU %d stream %d graphs", t.device, t.id)
	case samplesOnStream:
		return fmt.Sprintf("GPU %d stream %d, a sample of launches", t.device, t.id)
	case estimatesOnDevice:
		return fmt.Sprintf("GPU %d estimates", t.device)
	case idleOnDevice:
		return fmt.Sprintf("GPU %d idle time, in sums", t.device)
	case elapsedOnDevice:
		return fmt.Sprintf("GPU %d watched", t.device)
	case regionsOfThread:
		return fmt.Sprint("regions, thread ", t.id)
	case memoryOfKind:
		return t.label + " memory"
	case memoryOnDevice:
		return fmt.Sprintf("GPU %d memory", t.device)
	default:
		return t.label
	}
}

// hasSums reports a track whose durations are no stretches of time.
func (t track) hasSums() bool { return t.shows == estimatesOnDevice || t.shows == idleOnDevice }

// needsFreeLane is false for entries that may share a row with any other: moments, slices of no length, and
// regions, which nest.
func (e *entry) needsFreeLane() bool {
	return e.duration > 0 && e.track.shows != regionsOfThread
}

// placeInLane puts e in the first lane that it can be trimmed to fit, and returns its index. That is len(lanes) if e
// needs a new one.
func placeInLane(lanes []*lane, e *entry) int {
	if !e.needsFreeLane() {
		return 0
	}
	for i, l := range lanes {
		if drawn, fits := l.place(e.interval()); fits {
			e.trimTo(drawn)
			return i
		}
	}
	if len(lanes) == maxLanes { // it then overlaps what is in the first
		return 0
	}
	return len(lanes)
}

func (e *entry) interval() interval { return interval{start: e.time, end: e.time + e.duration} }

// trimTo shortens a slice, and keeps its true times in its fields.
func (e *entry) trimTo(drawn interval) {
	whole := e.interval()
	if drawn == whole {
		return
	}
	e.add("duration_ns", e.duration)
	e.addUnlessZero("trimmed_start_ns", drawn.start-whole.start)
	e.addUnlessZero("trimmed_end_ns", whole.end-drawn.end)
	e.time = drawn.start
	e.duration = drawn.length()
}
