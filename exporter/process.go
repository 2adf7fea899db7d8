package exporter

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/graphsplit"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// process is what the exporter keeps for one producer. Its methods run under the exporter's lock.
type process struct {
	*Exporter
	source   *gpulog.Process
	classes  *kernelclass.Table
	workload *workload
	since    int64 // when its first batch came, in Unix nanoseconds

	cache        cache
	graphs       *graphsplit.Splitter
	warmUpGraphs map[uint32]float64 // the nanoseconds of each in the warm-up
	member       *member            // nil until it has had progress or a collective

	gauges      map[string]*lastValue // by name
	gaugeMemory quota.Account
	held        map[*row]gpulog.Memory // its part of each row of allocated memory
	capture     gpulog.Capture
	captureRow  *row   // the row of running processes that counts it; nil before its first batch
	mode        string // by which it counts among the timed processes; "" unless it is capturing
}

func (e *Exporter) newProcess(source *gpulog.Process, classes *kernelclass.Table) *process {
	w := e.workload(source.Workload())
	w.running++
	return &process{
		Exporter:     e,
		source:       source,
		classes:      classes,
		workload:     w,
		since:        time.Now().UnixNano(),
		cache:        newCache(),
		graphs:       graphsplit.New(source),
		warmUpGraphs: map[uint32]float64{},
		gauges:       map[string]*lastValue{},
		gaugeMemory:  quota.Account{Use: quota.Processes},
		held:         map[*row]gpulog.Memory{},
	}
}

// labels returns the given label values after the workload's.
func (p *process) labels(values ...string) []string {
	return append([]string{p.workload.name}, values...)
}

// row returns a row of the process's workload, in a table with no cap. It is for what comes once in a batch, or seldom.
func (p *process) row(table catalog.ID, labels ...string) *row {
	return p.tables[table].row(0, p.labels(labels...))
}

func (p *process) countRecords(kind string, n uint64) {
	if n > 0 {
		p.row(catalog.Records, kind).add(catalog.Value, float64(n))
	}
}

// countOtherKinds counts the kinds of record that have no metrics of their own yet.
func (p *process) countOtherKinds(b *gpulog.Batch) {
	for kind := range b.Kinds() {
		switch kind {
		case "work", "sample", "region", "memory", "log", "tally", "loss", "collective": // counted with their metrics
		case "note", "anchor", "result", "busy", "region_time", "graph_kernel": // these only describe other records
		case "progress", "unfinished", "fault": // a reader makes these
		case "idle", "elapsed", "rhythm", "steps": // sums, and not events
		default:
			p.countByReflection(b, kind)
		}
	}
}

func (p *process) countByReflection(b *gpulog.Batch, kind string) {
	var n uint64
	for range b.Records(kind) {
		n++
	}
	p.countRecords(kind, n)
}

// setCapture counts the process as running, in the state of its kernel timers.
func (p *process) setCapture(capture gpulog.Capture) {
	if p.captureRow != nil {
		// A batch from the middle of a recording's frames has no status of its own, which reads as not attached.
		if capture == p.capture || capture == gpulog.NotAttached {
			return
		}
		p.captureRow.add(catalog.Value, -1)
	}

	p.capture = capture
	p.captureRow = p.row(catalog.Processes, capture.String())
	p.captureRow.add(catalog.Value, 1)
	if isUntimed(capture) {
		p.row(catalog.UntimedProcesses, capture.String()).add(catalog.Value, 1)
	}
}

// setMode counts a capturing process as light or exact. It follows setCapture.
func (p *process) setMode(status gpulog.Status) {
	if status.Capture == p.capture { // otherwise the batch has no status of its own
		p.moveToMode(modeOf(status))
	}
}

func modeOf(status gpulog.Status) string {
	switch {
	case status.Capture != gpulog.Capturing:
		return ""
	case status.Light != 0:
		return "light"
	default:
		return "exact"
	}
}

func (p *process) moveToMode(mode string) {
	if mode == p.mode {
		return
	}
	if p.mode != "" {
		p.row(catalog.TimedProcesses, p.mode).add(catalog.Value, -1)
	}
	if mode != "" {
		p.row(catalog.TimedProcesses, mode).add(catalog.Value, 1)
	}
	p.mode = mode
}

func isUntimed(capture gpulog.Capture) bool {
	return capture == gpulog.Unavailable || capture == gpulog.Yielded
}

// end takes the process out of the gauges, after its last batch.
func (p *process) end(status gpulog.Status) {
	p.captureRow.add(catalog.Value, -1)
	p.moveToMode("")
	p.workload.running--
	p.keepLastValues()
	p.leaveRank()
	p.endGraphs()
	p.forgetCache()

	others := float64(status.Others) // that a recording has summed with it
	if others > 0 && isUntimed(p.capture) {
		p.row(catalog.UntimedProcesses, p.capture.String()).add(catalog.Value, others)
	}
	if status.Exit == gpulog.Unclean {
		p.workload.totals.add(catalog.TotalUncleanExits, 1+others)
	}
	if status.Exit == gpulog.Detached { // it may well run on, and hold its memory
		p.workload.totals.add(catalog.TotalUnfinishedProcesses, 1+others)
	} else {
		p.releaseMemory()
	}
}
