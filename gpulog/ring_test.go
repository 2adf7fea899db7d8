package gpulog_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func site(id uint64) *gpulog.Site {
	return &gpulog.Site{ID: id, File: "k.cu", Format: "%llu", Level: gpulog.Info, Fields: []gpulog.Field{{Type: gpulog.Uint64, Count: 1}}}
}

func runAll(stores []func()) {
	for _, store := range stores {
		store()
	}
}

func TestVectors(t *testing.T) {
	input, want := testkit.Vectors(t)
	got := ""
	for line := range strings.Lines(input) {
		var words []uint64
		for _, w := range strings.Fields(line) {
			words = append(words, testkit.Must(strconv.ParseUint(w, 16, 64))(t))
		}
		sum, header := gpulog.Seal(words[0], uint8(words[1]), words[3:])
		got += fmt.Sprintf("%016x %016x\n", sum, header)
	}
	testkit.Equal(t, "frames", got, want)
}

// Stores land in any order, readers restart, and positions pass 2^32. Each record comes once.
func TestLedgerWithStoresOutOfOrder(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		d, got, s := gpulog.NewFakeDevice(8192, 1<<32-4096), &testkit.Records{}, site(1)
		read, written, lanesOf := d.Reader(got), 0, map[string]int{}
		pending := []func(){func() { d.Enroll(s) }}
		for value := range uint64(2000) {
			lanes := 1 + random.IntN(32)
			stores := d.Reserve(s, value, lanes)
			if written, pending = written+lanes, append(pending, stores...); stores != nil {
				lanesOf[strconv.FormatUint(value, 10)] = lanes
			}
			random.Shuffle(len(pending), func(i, j int) { pending[i], pending[j] = pending[j], pending[i] })
			keep := min(len(pending), random.IntN(8))
			runAll(pending[keep:])
			if pending = pending[:keep]; random.IntN(100) == 0 {
				read = d.Reader(got)
			} else if random.IntN(20) == 0 {
				read(gpulog.Running)
			}
		}
		runAll(pending)
		read(gpulog.Clean)
		counts := map[string]int{}
		for _, message := range got.Messages() {
			counts[message]++
		}
		testkit.Equal(t, "records", counts, lanesOf)
		testkit.Equal(t, "read and dropped", got.Logged()+got.Lost(gpulog.RingFull), written)
		testkit.Equal(t, "other losses", got.Lost()-got.Lost(gpulog.RingFull), 0)
	}
}

func TestAWriterPausedMidFrame(t *testing.T) {
	d, got, s := gpulog.NewFakeDevice(4096, 0), &testkit.Records{}, site(1)
	read := d.Reader(got)
	d.Enroll(s)
	paused := d.Reserve(s, 0, 4)
	runAll(paused[:5])
	for value := uint64(1); value < 100; value++ {
		runAll(d.Reserve(s, value, 1))
		read(gpulog.Running)
	}
	testkit.Equal(t, "records beyond the hole, and those that found no room", []int{got.Logged(), got.Lost()}, []int{41, 58})
	runAll(paused[5:])
	read(gpulog.Running)
	testkit.Equal(t, "the paused writer's", got.Messages()[41:], []string{"0", "0", "0", "0"})
	testkit.Equal(t, "the ring is free again", d.Reserve(s, 0, 32) != nil, true)
}

func TestHolesAtDeath(t *testing.T) {
	d, got, s := gpulog.NewFakeDevice(1<<20, 0), &testkit.Records{}, site(1)
	read := d.Reader(got)
	d.Enroll(s)
	read(gpulog.Running)
	for range 1000 { // further than an ordinary pass looks
		d.Reserve(s, 0, 32)
	}
	runAll(d.Reserve(s, 7, 1))
	runAll(d.Reserve(site(2), 8, 3))
	runAll(d.Reserve(s, 9, 32)[:4])
	read(gpulog.Unclean)
	testkit.Equal(t, "records", got.Messages(), []string{"7"})
	testkit.Equal(t, "losses", fmt.Sprint(got.Losses), fmt.Sprint([]gpulog.Loss{{Records: 3, Reason: gpulog.UnknownSite}, {Records: 2, Bytes: 1001 * 320, Reason: gpulog.Damaged}}))
}
