package budget

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// takeAll returns how many tokens a priority can have, up to 1000.
func takeAll(b *Bucket, p Priority) int {
	taken := 0
	for taken < 1000 && b.Take(p) {
		taken++
	}
	return taken
}

func TestEachPriorityLeavesTokensToThoseAbove(t *testing.T) {
	b := New(25) // holds 100
	testkit.Equal(t, "ordinary", takeAll(b, Ordinary), 50)
	testkit.Equal(t, "preferred", takeAll(b, Preferred), 30)
	testkit.Equal(t, "notable", takeAll(b, Notable), 10)
	testkit.Equal(t, "urgent", takeAll(b, Urgent), 10)
}

func TestFilling(t *testing.T) {
	const start = int64(time.Hour)

	b := New(10)
	b.Fill(start)
	testkit.Equal(t, "at first", takeAll(b, Urgent), 40)

	b.Fill(0)
	testkit.Equal(t, "after a batch with no time", takeAll(b, Urgent), 0)

	b.Fill(start + int64(1500*time.Millisecond))
	testkit.Equal(t, "after 1.5 s", takeAll(b, Urgent), 15)

	b.Fill(start)
	testkit.Equal(t, "after the clock went back", takeAll(b, Urgent), 0)

	b.Charge()
	b.Charge()
	b.Fill(start + int64(time.Second))
	testkit.Equal(t, "a second after two charges", takeAll(b, Urgent), 8)

	b.Fill(start + int64(time.Hour))
	testkit.Equal(t, "after an hour", takeAll(b, Urgent), 40)
}

func TestNoLimitAndNoBudget(t *testing.T) {
	testkit.Equal(t, "with no limit", takeAll(New(-1), Ordinary), 1000)
	testkit.Equal(t, "at a rate of 0", takeAll(New(0), Urgent), 0)
}

func TestTheLedgersSeriesExistFromZero(t *testing.T) {
	var ledger Ledger
	ledger.Skip(Spans, TraceFull, 2)
	ledger.Skip(Spans, TraceFull, 3)
	ledger.Sent(Logs, 7)

	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(&ledger)
	scraped := totals.New(testkit.Must(registry.Gather())(t))

	testkit.Equal(t, "sent", scraped.By(Exported.Name, "signal"), map[string]float64{"spans": 0, "logs": 7})
	testkit.Equal(t, "skipped", scraped.By(Skipped.Name, "signal", "reason"), map[string]float64{
		"spans budget": 0, "spans not_sampled": 0, "spans trace_full": 5,
		"spans queue_full": 0, "spans failed": 0, "spans rejected": 0,
		"logs budget": 0, "logs queue_full": 0, "logs failed": 0, "logs rejected": 0,
	})
}

func TestANilLedgerCountsNothing(t *testing.T) {
	var ledger *Ledger
	ledger.Skip(Logs, Failed, 1)
	testkit.Equal(t, "count", ledger.Count(Logs, Failed), 0)
}
