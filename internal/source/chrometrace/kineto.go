package chrometrace

import (
	"bytes"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace/timeline"
)

// This file reads the events of Kineto, which is behind torch.profiler. Each says what it is by its "cat".

// categoryOf takes the JSON of a "cat". Older versions capitalise the categories, and have no prefix on them.
func categoryOf(value []byte) category {
	switch string(value) {
	case `"cpu_op"`, `"ac2g"`: // most events are, so they are spared the rest
		return ignored
	case `"kernel"`, `"mtia_ccp_events"`:
		return kernel
	case `"gpu_memcpy"`, `"memcpy"`:
		return memcpy
	case `"gpu_memset"`, `"memset"`:
		return memset
	case `"user_annotation"`:
		return annotation
	case `"cuda_runtime"`, `"cuda_driver"`, `"runtime"`, `"xpu_runtime"`, `"mtia_runtime"`:
		return runtimeCall
	case `"python_function"`:
		return pythonCall
	}

	if bytes.ContainsFunc(value, func(c rune) bool { return c >= 'A' && c <= 'Z' }) {
		return categoryOf(bytes.ToLower(value))
	}
	return ignored
}

func (r *reader) addKinetoWork(e *event) {
	w := e.work()
	w.Device = uint8(firstNumber(e.pid))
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
	r.addWork(&w)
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

func (r *reader) addAnnotation(e *event) {
	// The profiler numbers its steps in their names, which would give each step its own series.
	if step, isStep := bytes.CutPrefix(e.name, []byte(`"ProfilerStep#`)); isStep {
		r.addRegion(e, []byte(`"ProfilerStep"`), step)
	} else {
		r.addRegion(e, e.name, nil)
	}
}

// addHostEvent hands the timeline a call of the GPU's runtime, or of a Python function.
func (r *reader) addHostEvent(e *event) {
	call := timeline.HostEvent{Start: e.start, End: e.end, Thread: uint32(firstNumber(e.tid))}
	if e.category == pythonCall {
		call.ID = uint32(firstNumber(memberOf(e.args, "Python id")))
		r.timeline.AddPython(call, textOf(e.name))
	} else {
		call.ID = uint32(firstNumber(memberOf(e.args, "correlation")))
		r.timeline.AddCall(call, textOf(e.name))
	}
}
