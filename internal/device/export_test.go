package device

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// SendRounds returns a function that hands a GPU that has answered to sink, as a monitor would.
func SendRounds(sink gpulog.Sink) func(GPU) {
	records := newEncoder(sink, gpulog.MonitorFacts())
	return func(g GPU) {
		s := slot{gpu: g, changed: time.Now()}
		r := s.takeRound()
		records.round(&r.gpu, r.time)
	}
}
