package gpulog_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// newSite returns a site whose message is its one number.
func newSite(id uint64) *gpulog.Site {
	return &gpulog.Site{
		ID:     id,
		File:   "k.cu",
		Format: "%llu",
		Level:  gpulog.Info,
		Fields: []gpulog.Field{{Type: gpulog.Uint64, Count: 1}},
	}
}

// Stores land in any order, readers restart, and positions pass 2^32. Each record comes once.
func TestEachRecordComesOnceWithStoresOutOfOrder(t *testing.T) {
	for seed := range uint64(30) {
		writeOutOfOrder(t, rand.New(rand.NewPCG(seed, 1)))
	}
}

func writeOutOfOrder(t *testing.T, random *rand.Rand) {
	device := newFakeDevice(8192, 1<<32-4096)
	site := newSite(1)
	got := &testkit.Records{}
	read := device.newReader(t, got)

	written := 0
	want := map[string]int{} // from a message to the lanes that logged it
	pending := []func(){func() { device.enter(site) }}
	for value := range uint64(2000) {
		lanes := 1 + random.IntN(32)
		written += lanes
		if stores := device.reserve(site, value, lanes); stores != nil {
			pending = append(pending, stores...)
			want[strconv.FormatUint(value, 10)] = lanes
		}

		random.Shuffle(len(pending), func(i, j int) { pending[i], pending[j] = pending[j], pending[i] })
		heldBack := min(len(pending), random.IntN(8))
		runAll(pending[heldBack:])
		pending = pending[:heldBack]

		switch {
		case random.IntN(100) == 0:
			read = device.newReader(t, got)
		case random.IntN(20) == 0:
			read(gpulog.Running)
		}
	}
	runAll(pending)
	read(gpulog.Clean)

	counts := map[string]int{}
	for _, message := range got.Messages() {
		counts[message]++
	}
	testkit.Equal(t, "records", counts, want)
	testkit.Equal(t, "read and dropped", got.Logged()+got.Lost(gpulog.RingFull), written)
	testkit.Equal(t, "other losses", got.Lost()-got.Lost(gpulog.RingFull), 0)
}

func TestAWriterPausedMidFrame(t *testing.T) {
	device := newFakeDevice(4096, 0)
	site := newSite(1)
	got := &testkit.Records{}
	read := device.newReader(t, got)
	device.enter(site)

	paused := device.reserve(site, 0, 4)
	runAll(paused[:5])
	for value := uint64(1); value < 100; value++ {
		runAll(device.reserve(site, value, 1))
		read(gpulog.Running)
	}
	testkit.Equal(t, "records beyond the hole", got.Logged(), 41)
	testkit.Equal(t, "records that found no room", got.Lost(), 58)

	runAll(paused[5:])
	read(gpulog.Running)
	testkit.Equal(t, "the paused writer's", got.Messages()[41:], []string{"0", "0", "0", "0"})
	testkit.Equal(t, "the ring is free again", device.reserve(site, 0, 32) != nil, true)
}

func TestHolesAtDeath(t *testing.T) {
	device := newFakeDevice(1<<20, 0)
	site := newSite(1)
	got := &testkit.Records{}
	read := device.newReader(t, got)
	device.enter(site)
	read(gpulog.Running)

	for range 1000 { // a hole that is longer than an ordinary pass searches
		device.reserve(site, 0, 32)
	}
	runAll(device.reserve(site, 7, 1))
	runAll(device.reserve(newSite(2), 8, 3))
	runAll(device.reserve(site, 9, 32)[:4])
	read(gpulog.Unclean)

	testkit.Equal(t, "records", got.Messages(), []string{"7"})
	testkit.Equal(t, "losses", got.Losses, []gpulog.Loss{
		{Records: 3, Reason: gpulog.UnknownSite},
		{Records: 2, Bytes: 1001 * 320, Reason: gpulog.Damaged},
	})
}

func TestAQuietProcessGivesTwoBatchesASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batches := 0
		read := newFakeDevice(4096, 0).newReader(t, gpulog.SinkFunc(func(*gpulog.Batch) { batches++ }))
		for range 100 {
			read(gpulog.Running)
			time.Sleep(100 * time.Millisecond)
		}
		testkit.Equal(t, "batches in ten seconds", batches, 20)
	})
}
