package torchtrace

import (
	"bytes"
	"errors"
	"math"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/names"
)

// category is what an event is, by its "cat".
type category uint8

const (
	ignored category = iota
	kernel
	memcpy
	memset
	annotation
	runtimeCall
	pythonCall
)

// categoryOf takes the JSON of a "cat". Older versions capitalise the categories, and have no prefix on them.
func categoryOf(value []byte) category {
	switch string(value) {
	case `"kernel"`, `"Kernel"`, `"mtia_ccp_events"`:
		return kernel
	case `"gpu_memcpy"`, `"Memcpy"`:
		return memcpy
	case `"gpu_memset"`, `"Memset"`:
		return memset
	case `"user_annotation"`:
		return annotation
	case `"cuda_runtime"`, `"cuda_driver"`, `"Runtime"`, `"xpu_runtime"`, `"mtia_runtime"`:
		return runtimeCall
	case `"python_function"`:
		return pythonCall
	}
	return ignored
}

// completePhase is the "ph" of an event that has both a start and a duration.
const completePhase = `"X"`

// event holds an event's members as JSON. They are valid only until the decoder reads on.
type event struct {
	category        category
	name            []byte
	start, duration []byte // in microseconds
	pid, tid        []byte // for work on a GPU, its device and its stream
	args            []byte
}

var errBadTimes = errors.New("its ts or dur is missing, negative or not a number")

// parse fills e from an object. It reports false as soon as it sees that the event is of no interest.
func (e *event) parse(object []byte) bool {
	for key, value := range members(object) {
		switch string(key) {
		case "ph":
			if string(value) != completePhase {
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
			e.start = value
		case "dur":
			e.duration = value
		case "pid":
			e.pid = value
		case "tid":
			e.tid = value
		case "args":
			e.args = value
		}
	}
	return e.category != ignored
}

// maxTime bounds both an event's times and the time that they count from, so that their sum cannot overflow.
const maxTime = math.MaxInt64 / 2

// times returns the event's start and end in nanoseconds since the trace's base time.
func (e *event) times() (start, end int64, err error) {
	start, hasStart := nanoseconds(e.start)
	duration, hasDuration := nanoseconds(e.duration)
	if !hasStart || !hasDuration || duration > maxTime-start {
		return 0, 0, errBadTimes
	}
	return start, start + duration, nil
}

// readEvent adds an event to the batch or the timeline, if it is of interest.
func (r *reader) readEvent(object []byte) error {
	var e event
	if !e.parse(object) {
		return nil
	}
	start, end, err := e.times()
	if err != nil {
		return err
	}

	switch e.category {
	case annotation:
		r.addRegion(&e, start, end)
	case runtimeCall, pythonCall:
		r.addHostEvent(&e, start, end)
	default:
		r.addWork(&e, start, end)
	}
	return nil
}

func (r *reader) addWork(e *event, start, end int64) {
	w := gpulog.Work{
		Start:  start,
		End:    end,
		Count:  1,
		Device: uint8(firstNumber(e.pid)),
		Stream: uint32(firstNumber(e.tid)),
	}
	switch e.category {
	case kernel:
		w.Kind = gpulog.Kernel
		w.Name = r.nameID(r.kernels, e.name)
	case memcpy:
		w.Kind = gpulog.Copy
		w.Direction = direction(e.name)
		if bytes.Contains(e.name, []byte("Pageable")) { // as in "Memcpy HtoD (Pageable -> Device)"
			w.Pageable = 1
		}
	case memset:
		w.Kind = gpulog.Copy
		w.Direction = gpulog.Memset
	}
	readArgs(&w, e.args)
	r.timeline.AddWork(&w)
	r.batch.Work = append(r.batch.Work, w)
}

// readArgs sets the fields of w that an event's "args" have.
func readArgs(w *gpulog.Work, args []byte) {
	for key, value := range members(args) {
		switch string(key) {
		case "device":
			w.Device = uint8(firstNumber(value))
		case "context":
			w.Context = uint32(firstNumber(value))
		case "stream":
			w.Stream = uint32(firstNumber(value))
		case "correlation":
			w.Correlation = uint32(firstNumber(value))
		case "bytes":
			w.Bytes = firstNumber(value)
		case "registers per thread":
			w.Registers = uint16(firstNumber(value))
		case "shared memory":
			w.Shared = uint32(firstNumber(value))
		case "grid":
			w.Grid = threeNumbers[uint32](value)
		case "block":
			w.Block = threeNumbers[uint16](value)
		}
	}
}

func (r *reader) addRegion(e *event, start, end int64) {
	r.lastRegion++
	region := gpulog.Region{
		ID:     r.lastRegion,
		Start:  start,
		End:    end,
		Thread: uint32(firstNumber(e.tid)),
		Count:  1,
		Flags:  gpulog.HasHostTime,
	}

	// The profiler numbers its steps in their names, which would give each step its own series.
	name := e.name
	if step, isStep := bytes.CutPrefix(name, []byte(`"ProfilerStep#`)); isStep {
		name = []byte(`"ProfilerStep"`)
		region.Step = int64(firstNumber(step))
		region.Flags |= gpulog.HasStep
	}
	region.Name = r.nameID(r.annotations, name)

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
