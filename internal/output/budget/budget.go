// Package budget limits spans and log lines a second, keeps what matters first, and counts the rest.
package budget

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Priority says how much an item matters.
type Priority int

// The priorities. Each leaves part of the budget to those above it.
const (
	Ordinary  Priority = iota
	Preferred          // in a trace that the caller sampled, or a repeat of an error
	Notable            // unusually slow, or rare
	Urgent             // an error
)

// reserve is the share of a full bucket that a priority may not touch.
var reserve = [...]float64{Ordinary: 0.5, Preferred: 0.2, Notable: 0.1, Urgent: 0}

// burst is how many seconds of its rate a bucket holds.
const burst = 4

// Bucket is a token bucket on the clock of the batches.
type Bucket struct {
	rate, tokens float64
	filled       int64
}

// New returns a full bucket. A negative rate means no limit.
func New(perSecond float64) *Bucket { return &Bucket{rate: perSecond, tokens: burst * perSecond} }

// Fill adds what has been earned by now.
func (b *Bucket) Fill(now int64) {
	if now != 0 {
		b.tokens = min(burst*b.rate, b.tokens+b.rate*max(0, float64(now-b.filled))/1e9)
		b.filled = now
	}
}

// Has reports whether Take would succeed.
func (b *Bucket) Has(p Priority) bool { return b.rate < 0 || b.tokens-1 >= burst*b.rate*reserve[p] }

// Take spends a token if an item of this priority may have one.
func (b *Bucket) Take(p Priority) bool {
	ok := b.Has(p)
	if ok {
		b.tokens--
	}
	return ok
}

// Charge spends a token on something that has to go, such as a kept span's parent.
func (b *Bucket) Charge() { b.tokens-- }

// Signal is a kind of output.
type Signal string

// The signals that have budgets.
const (
	Spans Signal = "spans"
	Logs  Signal = "logs"
)

// The reasons to leave output out.
const (
	OverBudget      = "budget"
	TraceNotSampled = "not_sampled"
	TraceFull       = "trace_full"
	QueueFull       = "queue_full"
	Failed          = "failed"
	Rejected        = "rejected"
)

// The families of a [Ledger].
var (
	Skipped = metric.New(metric.Counter, "gpu_exporter_export_skipped_total",
		"Spans and log lines that were left out on purpose, or that a destination did not take. Metrics still count their records.", "signal", "reason")
	Exported = metric.New(metric.Counter, "gpu_exporter_exported_total", "Spans and log lines that their destination took.", "signal")
)

// Ledger counts what became of output. It is a prometheus.Collector whose series exist from zero.
// A nil ledger counts nothing.
type Ledger struct {
	mu     sync.Mutex
	counts map[[2]string]int
}

// Skip counts n items that were left out.
func (l *Ledger) Skip(s Signal, reason string, n int) {
	if l == nil || n == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[[2]string]int{}
	}
	l.counts[[2]string{string(s), reason}] += n
}

// Sent counts n items that arrived.
func (l *Ledger) Sent(s Signal, n int) { l.Skip(s, "", n) }

// Count returns how many items were left out for a reason, or with "" how many were sent.
func (l *Ledger) Count(s Signal, reason string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[[2]string{string(s), reason}]
}

// Describe implements prometheus.Collector.
func (l *Ledger) Describe(ch chan<- *prometheus.Desc) { ch <- Skipped.Desc; ch <- Exported.Desc }

// Collect implements prometheus.Collector.
func (l *Ledger) Collect(ch chan<- prometheus.Metric) {
	for _, s := range []Signal{Spans, Logs} {
		ch <- Exported.Sample(float64(l.Count(s, "")), string(s))
		for _, reason := range []string{OverBudget, TraceNotSampled, TraceFull, QueueFull, Failed, Rejected} {
			if s == Spans || reason != TraceNotSampled && reason != TraceFull {
				ch <- Skipped.Sample(float64(l.Count(s, reason)), string(s), reason)
			}
		}
	}
}
