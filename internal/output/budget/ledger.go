package budget

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Signal is a kind of output.
type Signal string

// The signals that have budgets.
const (
	Spans Signal = "spans"
	Logs  Signal = "logs"
)

// The reasons for which an item does not reach its destination.
const (
	OverBudget      = "budget"
	TraceNotSampled = "not_sampled" // the caller did not sample its trace
	TraceFull       = "trace_full"  // its trace has as many spans as one may
	QueueFull       = "queue_full"  // the destination is too slow, or memory is short
	Failed          = "failed"      // it could not be delivered
	Rejected        = "rejected"    // the destination took others of its batch, but not this one
)

// sent takes the place of a reason, for the items that arrived.
const sent = ""

// reasons lists those that can apply to each signal.
var reasons = map[Signal][]string{
	Spans: {OverBudget, TraceNotSampled, TraceFull, QueueFull, Failed, Rejected},
	Logs:  {OverBudget, QueueFull, Failed, Rejected},
}

// The metric families of a [Ledger].
var (
	Skipped = metric.New(metric.Counter, "gpu_exporter_export_skipped_total",
		"Spans and log lines that were left out on purpose, or that a destination did not take. "+
			"Metrics still count their records.",
		"signal", "reason")
	Exported = metric.New(metric.Counter, "gpu_exporter_exported_total",
		"Spans and log lines that their destination took.",
		"signal")
)

// Ledger counts what became of output. It is a prometheus.Collector whose series exist from zero,
// and is safe for several goroutines. A nil ledger counts nothing.
type Ledger struct {
	mu     sync.Mutex
	counts map[outcome]int
}

type outcome struct {
	signal Signal
	reason string
}

// Skip counts n items that were left out.
func (l *Ledger) Skip(s Signal, reason string, n int) {
	l.add(outcome{signal: s, reason: reason}, n)
}

// Shed counts n items for which the memory budget had no room.
func (l *Ledger) Shed(s Signal, n int) {
	l.Skip(s, QueueFull, n)
	quota.Shed(quota.Queues, n)
}

// Sent counts n items that arrived.
func (l *Ledger) Sent(s Signal, n int) {
	l.add(outcome{signal: s, reason: sent}, n)
}

func (l *Ledger) add(o outcome, n int) {
	if l == nil || n == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[outcome]int{}
	}
	l.counts[o] += n
}

// Count returns how many items were left out for a reason, or with "" how many were sent.
func (l *Ledger) Count(s Signal, reason string) int {
	if l == nil {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[outcome{signal: s, reason: reason}]
}

// Describe implements prometheus.Collector.
func (l *Ledger) Describe(ch chan<- *prometheus.Desc) {
	ch <- Skipped.Desc
	ch <- Exported.Desc
}

// Collect implements prometheus.Collector.
func (l *Ledger) Collect(ch chan<- prometheus.Metric) {
	for _, signal := range []Signal{Spans, Logs} {
		ch <- Exported.Sample(float64(l.Count(signal, sent)), string(signal))
		for _, reason := range reasons[signal] {
			ch <- Skipped.Sample(float64(l.Count(signal, reason)), string(signal), reason)
		}
	}
}
