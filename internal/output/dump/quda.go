package dump

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// qudaTrack holds the rows of QUDA's trace. The rows of its other files have no time.
var qudaTrack = track{shows: fixedName, label: "QUDA (modeled)"}

// addQUDA describes a row of one of QUDA's files. It has a tuning key in place of a device and a
// stream, and its duration is QUDA's cached timing, not a measurement.
func (e *entry) addQUDA(p *gpulog.Process, w *gpulog.Work) {
	key := kernelname.ParseQUDAKey(p.Name(w.Name))
	e.add("modeled", true)
	e.add("volume", text.Printable(key.Volume))
	e.add("aux", text.Printable(key.Aux))
	if w.Kind == gpulog.ModeledTrace {
		e.track = qudaTrack
	}
}
