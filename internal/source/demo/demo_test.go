package demo

import (
	"bytes"
	"compress/gzip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestRecordsMoveWithTheirBatch(t *testing.T) {
	// lags returns a sink that notes how long before its batch each kernel ended.
	lags := func(all *[]int64) gpulog.SinkFunc {
		return func(b *gpulog.Batch) {
			for _, w := range b.Work {
				if b.Time != 0 && w.Start != 0 {
					*all = append(*all, b.Time-w.End)
				}
			}
		}
	}

	var recorded, played []int64
	in := testkit.Must(gzip.NewReader(bytes.NewReader(recording)))(t)
	testkit.Check(t, gpulog.Read(in, lags(&recorded)))
	testkit.Check(t, Play(t.Context(), lags(&played), false))

	testkit.Equal(t, "the recording has work", len(recorded) > 0, true)
	testkit.Equal(t, "lags", played, recorded)
}

func TestPacedBatchesAreInThePresent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The fake clock starts in 2000, before the recording was made.
		began := time.Now()
		check := gpulog.SinkFunc(func(b *gpulog.Batch) {
			if at := time.Unix(0, b.Time); b.Time != 0 && (at.Before(began) || at.After(time.Now())) {
				t.Errorf("a batch is at %v, but playing began at %v and it is now %v", at, began, time.Now())
			}
		})
		testkit.Check(t, Play(t.Context(), check, true))
		testkit.Equal(t, "playing took time", time.Since(began) > 0, true)
	})
}

func TestEachPlayingHasItsOwnSessions(t *testing.T) {
	owners := map[string]*gpulog.Process{}
	check := gpulog.SinkFunc(func(b *gpulog.Batch) {
		session := b.Process.Facts["session"]
		if owner := owners[session]; owner != nil && owner != b.Process {
			t.Fatalf("two processes have the session %q", session)
		}
		owners[session] = b.Process
	})
	for range 2 {
		testkit.Check(t, Play(t.Context(), check, false))
	}
	testkit.Equal(t, "there are sessions", len(owners) >= 2, true)
}
