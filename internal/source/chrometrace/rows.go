package chrometrace

import (
	"bytes"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// rows knows what the processes and threads of XLA's trace stand for, from their names. Its zero value is ready.
type rows struct {
	processes map[uint64]row  // by pid
	streams   map[thread]bool // has every thread with a name
}

type thread struct{ pid, tid uint64 }

func threadOf(e *event) thread { return thread{pid: firstNumber(e.pid), tid: firstNumber(e.tid)} }

// row is what a thread stands for.
type row struct {
	of       clue // xlaHost, xlaGPU or xlaTPU; 0 in any other process
	device   uint8
	isStream bool // of a GPU
}

// rowOfProcess takes a process's name. TensorBoard puts a host's name before that, and a pid after it.
func rowOfProcess(name []byte) row {
	_, index, isGPU := bytes.Cut(name, []byte("/device:GPU:"))
	switch {
	case isGPU:
		return row{of: xlaGPU, device: uint8(firstNumber(index))}
	case bytes.Contains(name, []byte("/host:CPU")):
		return row{of: xlaHost}
	case bytes.Contains(name, []byte("/device:TPU:")):
		return row{of: xlaTPU}
	}
	return row{}
}

// nameRow takes an event of metadata.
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
		process := rowOfProcess(name)
		known.processes[threadOf(e).pid] = process
		r.clues.add(process.of)

		if process.of == xlaGPU {
			r.addDevice(process.device, gpulog.Facts{})
		}
		if process.of == xlaGPU || process.of == xlaHost {
			r.batch.Process.Facts["program"] = "xla"
		}
	}
}

// isNamed reports whether enough is known of an event's row to tell what the event is.
func (rs *rows) isNamed(e *event) bool {
	t := threadOf(e)
	process, hasProcess := rs.processes[t.pid]
	_, hasThread := rs.streams[t]
	return hasProcess && (hasThread || process.of != xlaGPU)
}

func (rs *rows) of(e *event) row {
	t := threadOf(e)
	found := rs.processes[t.pid]
	found.isStream = found.of == xlaGPU && rs.streams[t]
	return found
}
