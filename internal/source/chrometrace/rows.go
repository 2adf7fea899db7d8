package chrometrace

import (
	"bytes"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// rows knows what the processes and threads of XLA's trace stand for, from their names. Its zero value is ready.
type rows struct {
	processes map[uint64]row  // by pid
	streams   map[thread]bool // has every thread with a name
	hasGPU    bool
}

type thread struct{ pid, tid uint64 }

func threadOf(e *event) thread { return thread{pid: firstNumber(e.pid), tid: firstNumber(e.tid)} }

// row is what a thread stands for.
type row struct {
	isHost, isGPU, isStream bool
	device                  uint8
}

// nameRow takes an event of metadata. TensorBoard puts a host's name before that of a process, and a pid after it.
func (r *reader) nameRow(e *event) {
	known := &r.xla.rows
	if known.processes == nil {
		known.processes = map[uint64]row{}
		known.streams = map[thread]bool{}
	}

	name := textOf(memberOf(e.args, "name"))
	switch string(e.name) {
	case `"thread_name"`:
		known.streams[threadOf(e)] = bytes.HasPrefix(name, []byte("Stream #"))
	case `"process_name"`:
		_, index, isGPU := bytes.Cut(name, []byte("/device:GPU:"))
		process := row{isHost: bytes.Contains(name, []byte("/host:CPU")), isGPU: isGPU, device: uint8(firstNumber(index))}
		known.processes[threadOf(e).pid] = process
		r.clues.noteProcess(name)

		if isGPU {
			known.hasGPU = true
			r.addDevice(process.device, gpulog.Facts{})
		}
		if isGPU || process.isHost {
			r.batch.Process.Facts["program"] = "xla"
		}
	}
}

// isNamed reports whether enough is known of an event's row to tell what the event is.
func (rs *rows) isNamed(e *event) bool {
	t := threadOf(e)
	process, hasProcess := rs.processes[t.pid]
	_, hasThread := rs.streams[t]
	return hasProcess && (hasThread || !process.isGPU)
}

func (rs *rows) of(e *event) row {
	t := threadOf(e)
	found := rs.processes[t.pid]
	found.isStream = found.isGPU && rs.streams[t]
	return found
}
