package demo

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// runFor plays the demo on a fake clock. That starts in 2000, before the recordings were made.
func runFor(t *testing.T, length time.Duration, past, present gpulog.SinkFunc) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), length)
		defer cancel()
		player := testkit.Must(Start(past))(t)
		testkit.Check(t, player.Run(ctx, present))
	})
}

func TestBatchesComeAtTheirTime(t *testing.T) {
	var batches int
	age := func(b *gpulog.Batch) time.Duration { return time.Since(time.Unix(0, b.Time)) }
	runFor(t, time.Minute, func(b *gpulog.Batch) {
		if age(b) < 0 || age(b) > time.Minute {
			t.Errorf("a batch from before the start is %v old", age(b))
		}
	}, func(b *gpulog.Batch) {
		batches++
		if age(b) < 0 || age(b) > 2*tick {
			t.Errorf("a batch is %v old", age(b))
		}
	})
	testkit.Equal(t, "there were batches", batches > 0, true)
}

func TestEachRunHasItsOwnSessions(t *testing.T) {
	owners := map[string]*gpulog.Process{}
	runs := map[string]int{}
	check := func(b *gpulog.Batch) {
		session := b.Process.Facts["session"]
		switch owners[session] {
		case nil:
			owners[session] = b.Process
			runs[b.Process.Workload()]++
		case b.Process:
		default:
			t.Fatalf("two processes have the session %q", session)
		}
	}
	runFor(t, time.Minute, check, check)
	testkit.Equal(t, "processes of the starved job", runs["vision"], 3)
	testkit.Equal(t, "processes of the hung job", runs["finetune"], 2)
}
