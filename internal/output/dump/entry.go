package dump

import (
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

const (
	noTime     = 0
	noDuration = -1
)

// lineKey is that of the line of the program which a record comes from.
const lineKey = "at"

// entry is any record, in a form that every format can write. All of its text is printable.
type entry struct {
	kind     string
	name     string
	time     int64 // Unix nanoseconds, or noTime
	duration int64 // nanoseconds, or noDuration
	fields   []field

	line *lines.Line // of a log record, which as text looks as it does under `run`

	marked  bool // it must stand out
	repeats bool // it says little that an earlier entry has not, so only JSON and counters have it

	// These two place the entry on a timeline.
	track   track
	plotted []field // if there are any, the track is a counter, and these are its values

	stackLines *stacks.Lines // of the process
}

// field's key needs no escaping. Its value is anything that JSON can hold.
type field struct {
	key   string
	value any
}

// reset starts the entry of another record. Until it is told otherwise, that is a moment on the
// track of its kind.
func (e *entry) reset(kind, name string, time int64) {
	*e = entry{
		kind:       kind,
		name:       name,
		time:       time,
		duration:   noDuration,
		fields:     e.fields[:0],
		track:      track{shows: recordsOfKind, label: kind},
		stackLines: e.stackLines,
	}
}

func (e *entry) add(key string, value any) {
	e.fields = append(e.fields, field{key: key, value: value})
}

func (e *entry) addUnlessZero(key string, n int64) {
	if n != 0 {
		e.add(key, n)
	}
}

func (e *entry) addUnlessEmpty(key, s string) {
	if s != "" {
		e.add(key, s)
	}
}

// addLine says which line of the program a stack stands for, if that is known.
func (e *entry) addLine(stack uint32) { e.addUnlessEmpty(lineKey, e.stackLines.Of(stack)) }

// addCount says how many calls a record stands for, if that is not one.
func (e *entry) addCount(count uint32) {
	if count != 1 {
		e.add("count", int64(count))
	}
}

// addWait says how long an OpenCL command had waited when it started.
func (e *entry) addWait(queued, submitted int64) {
	if queued != 0 {
		e.add("since_queued_ns", e.time-queued)
		e.add("since_submitted_ns", e.time-submitted)
	}
}
