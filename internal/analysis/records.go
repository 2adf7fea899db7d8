package analysis

import "github.com/gpuexporter/gpu-exporter/gpulog"

// IsPool reports whether p is no real process, but holds the sums that a recording made of one rank's processes.
// Its only facts are the workload and the rank.
func IsPool(p *gpulog.Process) bool {
	for key := range p.Facts {
		if key != "GPULOG_WORKLOAD" && key != "RANK" {
			return false
		}
	}
	return p.Facts["GPULOG_WORKLOAD"] != ""
}

// RecordsIn returns how many of its producer's records w stands for. That is none for what a reader has made itself:
// graph launches from their nodes, and work from counters.
func RecordsIn(p *gpulog.Process, w *gpulog.Work) uint64 {
	const neverCame = gpulog.Untimed | gpulog.Folded // in a pool, these may be sums of records that did

	if w.Flags&(gpulog.Derived|gpulog.Estimated) != 0 || w.Flags&neverCame == neverCame && !IsPool(p) {
		return 0
	}
	return uint64(w.Count)
}
