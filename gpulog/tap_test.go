package gpulog_test

import (
	"context"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestRequestsOfTheTimers(t *testing.T) {
	f := newTestFolder(t)
	header := f.newWriter(t, 4096).Header()
	for _, c := range []struct {
		settings        gpulog.Settings
		request, millis uint32
	}{
		{settings: gpulog.Settings{Exact: new(true), For: 5 * time.Second}, request: wire.ExactRequest, millis: 5000},
		{settings: gpulog.Settings{Level: new(gpulog.Warn)}, request: wire.ExactRequest, millis: 5000},
		{settings: gpulog.Settings{Exact: new(true)}, request: wire.ExactRequest},
		{settings: gpulog.Settings{Paused: new(true)}, request: wire.PauseRequest},
		{settings: gpulog.Settings{Exact: new(false), Paused: new(false)}, request: wire.LightRequest},
		{settings: gpulog.Settings{Paused: new(false)}, request: wire.ResumeRequest},
	} {
		testkit.Equal(t, "producers", testkit.Must(gpulog.Control(f.dir, c.settings))(t), 1)
		testkit.Equal(t, "the request", header.Pause.Load(), c.request)
		testkit.Equal(t, "its length", header.RequestMillis.Load(), c.millis)
	}

	for _, bad := range []gpulog.Settings{
		{Exact: new(true), Paused: new(true)},
		{Exact: new(false), For: time.Second},
		{Exact: new(true), For: time.Microsecond}, // it would read as for good
		{Exact: new(true), For: 50 * 24 * time.Hour},
	} {
		_, err := gpulog.Control(f.dir, bad)
		testkit.Equal(t, "refused", err != nil, true)
		testkit.Equal(t, "the request", header.Pause.Load(), wire.ResumeRequest)
	}
}

func TestABatchSaysWhenTimersChangeTheirMode(t *testing.T) {
	f := newTestFolder(t)
	header := f.newWriter(t, 4096).Header()
	for _, light := range []uint8{1, 0, 1} {
		header.Light.Store(uint32(light))
		f.drain()
		testkit.Equal(t, "light", f.got.Light, light)
	}
}

func (f *testFolder) newTap(t *testing.T) *gpulog.Tap {
	tap := &gpulog.Tap{}
	t.Cleanup(tap.Close)
	testkit.Check(t, tap.Add(f.dir))
	return tap
}

func TestATapTakesNothingFromTheExporter(t *testing.T) {
	f := newTestFolder(t)
	log := f.newCountingLog(t)
	before := log.add("before")
	log.Write(kernels(before.Name, 3))
	log.Write(kernels(before.Name, 3000)) // some are dropped
	f.drain()
	log.Write(kernels(before.Name, 3))

	tap := f.newTap(t)
	before.Launches.Add(10)
	log.Write(samples(sampleOf(before.ID, us, 10)))
	log.Write(kernels(log.Name("during"), 50))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	tapped := &testkit.Records{}
	tap.Run(ended, tapped)
	f.drain()

	testkit.Equal(t, "tapped", []int{len(tapped.Kernels("during")), len(tapped.Work)}, []int{50, 50})
	testkit.Equal(t, "its samples and losses", len(tapped.Samples)+tapped.Lost(), 0)
	testkit.Equal(t, "its end", tapped.Exit, gpulog.Detached)
	testkit.Equal(t, "read or dropped", int(totalsOf(f.got.Work).Launches)+f.got.Lost(), 3006+10+50)
}

func TestATapCountsWhatItMisses(t *testing.T) {
	f := newTestFolder(t)
	w := f.newWriter(t, 4096)
	tap := f.newTap(t)
	for range 100 {
		w.Write(kernels(w.Name("k"), 2)) // a frame of 256 bytes
		f.drain()
	}
	w.Write(kernels(0, 100))
	testkit.Check(t, w.Close())
	f.drain()

	tapped := &testkit.Records{}
	tap.Run(t.Context(), tapped) // it ends with the producer
	testkit.Equal(t, "the last lap", len(tapped.Kernels("k")), 32)
	testkit.Equal(t, "losses", tapped.Losses, []gpulog.Loss{
		{Records: 100, Reason: gpulog.RingFull},
		{Records: 1, Bytes: 84 * 256, Reason: gpulog.Damaged},
	})
}
