package torchtrace

import (
	"bytes"

	"github.com/gpuexporter/gpu-exporter/internal/source/torchtrace/timeline"
)

// addHostEvent hands the timeline a call of the GPU's runtime, or of a Python function.
func (r *reader) addHostEvent(e *event, start, end int64) {
	call := timeline.HostEvent{Start: start, End: end, Thread: uint32(firstNumber(e.tid))}
	if e.category == pythonCall {
		call.ID = numberIn(e.args, "Python id")
		r.timeline.AddPython(call, textOf(e.name))
	} else {
		call.ID = numberIn(e.args, "correlation")
		r.timeline.AddCall(call, textOf(e.name))
	}
}

// numberIn returns that of one of an object's keys, or 0.
func numberIn(object []byte, wanted string) uint32 {
	for key, value := range members(object) {
		if string(key) == wanted {
			return uint32(firstNumber(value))
		}
	}
	return 0
}

// textOf is unquote, but allocates only for a string with escapes. The text is valid as long as the value.
func textOf(value []byte) []byte {
	if len(value) > 0 && value[0] == '"' && bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	return []byte(unquote(value))
}
