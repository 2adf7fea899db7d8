package otelbridge_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// allReduce returns a timed call that takes a millisecond from now.
func (r *rig) allReduce(sequence uint64) gpulog.Collective {
	return gpulog.Collective{
		Start: r.now, End: r.now + ms, Communicator: 0xabc, Sequence: sequence, Bytes: 1e6, Calls: 1,
		Rank: 2, Ranks: 4, Operation: gpulog.AllReduce, Flags: gpulog.CollectiveTimed,
	}
}

func TestOnlyATimedCollectiveIsASpan(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	called := r.allReduce(7)
	called.Flags = 0
	sum := r.allReduce(7)
	sum.Flags |= gpulog.CollectiveFolded
	r.tick(gpulog.Batch{Collectives: []gpulog.Collective{called, r.allReduce(7), sum}})
	r.finish()

	span := r.only("all_reduce")
	testkit.Equal(t, "length", duration(span), ms)
	testkit.Equal(t, "skipped", r.ledger.Count(budget.Spans, budget.OverBudget), 0)
	testkit.Equal(t, "attributes", plain(span.GetAttributes()), map[string]any{
		"gpu.kind":                            "collective",
		"gpu.collective.operation":            "all_reduce",
		"gpu.collective.communicator":         "0000000000000abc",
		"gpu.collective.sequence":             int64(7),
		"gpu.collective.communicator_rank":    int64(2),
		"gpu.collective.ranks":                int64(4),
		"gpu.collective.bytes":                int64(1e6),
		"gpu.collective.bus_bytes_per_second": int64(1.5e9),
	})
}

func TestOverBudgetEveryRankKeepsTheSameCollectives(t *testing.T) {
	const calls, ticks = 50, 100
	r := newRig(t, otelbridge.Options{SpansPerSecond: 50})
	sequence := uint64(0)
	for range ticks {
		b := gpulog.Batch{Work: r.kernels("k", calls, 0)}
		for range calls {
			sequence++
			b.Collectives = append(b.Collectives, r.allReduce(sequence))
		}
		r.tick(b)
	}
	r.finish()

	kept := map[any]bool{}
	for _, span := range r.Named("all_reduce") {
		kept[plain(span.GetAttributes())["gpu.collective.sequence"]] = true
	}
	for want := int64(64); want <= calls*ticks; want += 64 {
		testkit.Present[any](t, "sequence numbers", kept, want)
	}

	skipped := r.ledger.Count(budget.Spans, budget.OverBudget)
	testkit.Equal(t, "sent or counted", len(kept)+len(r.Named("k"))+skipped, 2*calls*ticks)
	if most := 50 * (4 + ticks/10); len(r.Spans) > most {
		t.Errorf("%d spans, over the budget of %d", len(r.Spans), most)
	}
}
