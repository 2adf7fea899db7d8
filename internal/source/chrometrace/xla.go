package chrometrace

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// This file reads the events of XLA's profiler, which JAX and TensorFlow use. They have no "cat". Work is whatever lies
// on the row of a GPU's stream. The other rows of a GPU, such as "XLA Ops", repeat that work.

// xlaTrace is what is known of a trace that may be XLA's.
type xlaTrace struct {
	rows    rows
	waiting waitingEvents // whose rows had no names yet
	events  int
}

// xlaCaps are the numbers of events at which versions of XLA stop writing a trace, with no word of it in the file.
var xlaCaps = []int{1_000_000, 5_000_000}

func (r *reader) addXLAEvent(e *event, object []byte) {
	r.xla.events++
	if r.xla.rows.isNamed(e) {
		r.addEventOnRow(e)
	} else {
		r.xla.waiting.add(object)
	}
}

// finishXLA reads the events that came before the names of their rows.
func (r *reader) finishXLA() {
	if !r.clues.hasAny(xlaGPU) {
		return
	}

	err := r.xla.waiting.drain(func(object []byte) {
		var e event
		if e.parse(object) && e.readTimes() == nil {
			r.addEventOnRow(&e)
			r.endBatchIfFull()
		}
	})
	if err != nil {
		r.countLoss()
		r.faults.addGrave(fmt.Errorf("some events could not wait for the names of their rows: %w", err))
	}

	if slices.Contains(xlaCaps, r.xla.events) {
		r.countLoss()
		r.faults.addGrave(fmt.Errorf("it has exactly %d events, so XLA has probably left out the end of the run: "+
			"trace fewer steps, or raise TF_PROFILER_TRACE_VIEWER_MAX_EVENTS", r.xla.events))
	}
}

func (r *reader) addEventOnRow(e *event) {
	row := r.xla.rows.of(e)
	switch {
	case row.isStream:
		r.addXLAWork(e, row.device)
	case row.of == xlaHost:
		r.addXLAStep(e)
	}
}

// addXLAStep takes any event of the host's. A StepTraceAnnotation is the only one that can be told from XLA's own.
func (r *reader) addXLAStep(e *event) {
	step := memberOf(e.args, "step_num")
	if step == nil {
		return
	}

	// TensorBoard adds the number to the name, which would give each step its own series.
	name := e.name
	if start, isNumbered := bytes.CutSuffix(name, fmt.Appendf(nil, ` %d"`, firstNumber(step))); isNumbered {
		name = slices.Concat(start, []byte(`"`))
	}
	r.addRegion(e, name, step)
}

func (r *reader) addXLAWork(e *event, device uint8) {
	w := e.work()
	w.Device = device
	if !readXLAArgs(&w, e.args) {
		return
	}

	name := textOf(e.name)
	startsWith := func(prefix string) bool { return bytes.HasPrefix(name, []byte(prefix)) }
	isKernel := w.Block[0] != 0 // otherwise its name tells
	switch {
	case !isKernel && startsWith("UM_"): // a counter of unified memory
		return
	case !isKernel && startsWith("Memcpy"):
		w.Kind = gpulog.Copy
		w.Direction = direction(name)
	case !isKernel && startsWith("Memset"):
		w.Kind = gpulog.Copy
		w.Direction = gpulog.Memset
	case !isKernel && startsWith("CudaGraphExec:"): // a graph whose nodes were not traced
		w.Kind = gpulog.Graph
		w.Graph = uint32(firstNumber(name))
	default:
		w.Name = r.nameID(r.kernels, e.name)
	}
	r.addWork(&w)
}

// readXLAArgs sets the fields of w that an event's "args" have. It reports false if the event is no work.
func readXLAArgs(w *gpulog.Work, args []byte) bool {
	for key, value := range members(args) {
		switch string(key) {
		case "correlation_id":
			w.Correlation = uint32(firstNumber(value))
		case "kernel_details", "memcpy_details", "Memset_details":
			readDetails(w, textOf(value))
		case "memalloc_details", "MemFree_details", "MemoryResidency_details":
			return false
		}
	}
	return true
}

// readDetails takes text such as "regs:16 grid:4,1,1 block:128,1,1" or "kind_src:pageable size:4096".
func readDetails(w *gpulog.Work, details []byte) {
	for detail := range bytes.FieldsSeq(details) {
		key, value, _ := bytes.Cut(detail, []byte(":"))
		switch string(key) {
		case "regs":
			w.Registers = uint16(firstNumber(value))
		case "static_shared", "dynamic_shared", "shm":
			w.Shared += uint32(firstNumber(value))
		case "grid":
			w.Grid = threeNumbers[uint32](value)
		case "block":
			w.Block = threeNumbers[uint16](value)
		case "size", "num_bytes":
			w.Bytes = firstNumber(value)
		case "kind_src", "kind_dst":
			if string(value) == "pageable" {
				w.Pageable = 1
			}
		}
	}
}
