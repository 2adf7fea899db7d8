package pprof_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/pprof"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// ask returns a channel that gets the profile, and is closed when the request has ended.
func ask(ctx context.Context, w *pprof.Windows, length time.Duration) <-chan []byte {
	answer := make(chan []byte, 1)
	go func() {
		w.Profile(ctx, length, (*pprof.Profile).Encode, func(profile []byte) { answer <- profile })
		close(answer)
	}()
	synctest.Wait()
	return answer
}

func feed(w *pprof.Windows, p *gpulog.Process, nanoseconds int64) {
	w.Consume(&gpulog.Batch{Process: p, Work: []gpulog.Work{kernel(p, "k", stackOf(p, python("f", 1)), nanoseconds)}})
}

func TestEachWindowHasWhatCameInIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := pprof.NewWindows()
		p := newProcess("")
		held := quota.Held(quota.Queues)
		feed(w, p, 1)
		testkit.Equal(t, "held while nobody asks", quota.Held(quota.Queues), held)

		began := time.Now()
		long := ask(t.Context(), w, 10*time.Second)
		feed(w, p, 10)
		short := ask(t.Context(), w, time.Second)
		feed(w, p, 100)
		testkit.Equal(t, "the short one", describe(parse(t, <-short), gpu), []string{"f:1;k [train compute] 100"})
		feed(w, p, 1000)

		got := parse(t, <-long)
		testkit.Equal(t, "the long one", total(got, gpu), 1110)
		testkit.Equal(t, "start and length", []int64{got.TimeNanos, got.DurationNanos}, []int64{began.UnixNano(), 10e9})
		testkit.Equal(t, "held afterwards", quota.Held(quota.Queues), held)
	})
}

func TestAWindowEndsWithItsClientOrTheInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := pprof.NewWindows()
		held := quota.Held(quota.Queues)
		leaving, leave := context.WithCancel(t.Context())
		left := ask(leaving, w, time.Hour)
		stayed := ask(t.Context(), w, time.Hour)
		feed(w, newProcess(""), 5)

		leave()
		testkit.Equal(t, "for a client that left", <-left, nil)

		time.Sleep(time.Second)
		w.Close()
		testkit.Equal(t, "answers by the end of Close", len(stayed), 1)
		got := parse(t, <-stayed)
		testkit.Equal(t, "time and length", []int64{total(got, gpu), got.DurationNanos}, []int64{5, 1e9})
		testkit.Equal(t, "the length of a later one", parse(t, <-ask(t.Context(), w, time.Hour)).DurationNanos, 0)
		testkit.Equal(t, "held", quota.Held(quota.Queues), held)
	})
}

func TestAWindowTellsOfIdleTimeFromBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := pprof.NewWindows()
		answer := ask(t.Context(), w, time.Second)
		now := time.Now().UnixNano()
		w.Consume(&gpulog.Batch{
			Process: newProcess(""),
			Status:  gpulog.Status{Exit: gpulog.Clean},
			Idle:    []gpulog.Idle{{Time: now, Nanoseconds: 8e9}},
			Elapsed: []gpulog.Elapsed{{End: now, LastLaunch: now, Nanoseconds: 8e9}},
		})
		testkit.Contains(t, strings.Join(parse(t, <-answer).Comments, ""), "up to 8s before")
	})
}
