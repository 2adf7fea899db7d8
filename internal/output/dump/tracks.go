package dump

import (
	"fmt"
	"slices"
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

// maxLanes bounds the rows of one track.
const maxLanes = 16

// lane is one of a track's rows. Perfetto drops slices that overlap without nesting, so those go
// to further rows of the same name.
type lane struct {
	tid       int   // Perfetto takes each row for a thread
	busyUntil int64 // the end of its last slice
}

// needsFreeLane is false for entries that may share a row with any other: moments, and regions,
// which nest.
func (e *entry) needsFreeLane() bool {
	return e.duration != noDuration && e.track.shows != regionsOfThread
}

// chooseLane returns the index of the lane for e, which is len(lanes) if it needs a new one.
func chooseLane(lanes []lane, e *entry) int {
	if !e.needsFreeLane() {
		return 0
	}
	if free := slices.IndexFunc(lanes, func(l lane) bool { return l.busyUntil <= e.time }); free >= 0 {
		return free
	}
	if len(lanes) == maxLanes { // it then overlaps what is in the first
		return 0
	}
	return len(lanes)
}
