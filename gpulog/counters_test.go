package gpulog_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// countingLog is a log whose producer keeps launch counters, as libgpulog does.
type countingLog struct {
	*gpulog.Writer
	t       testing.TB
	segment wire.Segment // the last that has counters
	made    uint32
}

// countersPerSegment fill a page.
const countersPerSegment = 32

func (f *testFolder) newCountingLog(t testing.TB) *countingLog {
	return &countingLog{Writer: f.newWriter(t, 256<<10), t: t}
}

// add makes a counter for a kernel, in a new segment if need be.
func (l *countingLog) add(name string) *wire.Counter {
	place := l.made % countersPerSegment
	if place == 0 {
		l.segment = testkit.Must(l.AddCounters(countersPerSegment))(l.t)
	}
	l.made++

	c := &l.segment.FirstCounters(countersPerSegment)[place]
	c.ID = l.made
	c.Name = l.Name(name)
	l.segment.Counters.Add(1)
	return c
}

// launchesByName is a sink that names work as it comes.
type launchesByName map[string]int

func (l launchesByName) Consume(b *gpulog.Batch) {
	for _, w := range b.Work {
		l[b.Process.Name(w.Name)] += int(w.Count)
	}
}

func TestCountsComeOnceAcrossRestartsAndSurviveAKill(t *testing.T) {
	f := newTestFolder(t)
	log := f.newCountingLog(t)
	copies := log.add("")
	copies.Kind = uint8(gpulog.Copy)
	copies.Launches.Add(10)
	copies.Bytes.Add(1000)
	copies.Awaited.Add(3)
	copies.AwaitedBytes.Add(30)
	f.drain()
	f.drain()
	testkit.Equal(t, "while it runs", totalsOf(f.got.Work), workTotals{Launches: 10, Bytes: 1000})

	copies.Launches.Add(5)
	f.run(t, time.Hour)()
	testkit.Equal(t, "once the reader has left", totalsOf(f.got.Work), workTotals{Launches: 15, Bytes: 1000})

	testkit.Check(t, f.Close())
	copies.Launches.Add(1)
	path := log.Path()
	testkit.Check(t, log.Kill())
	saved := testkit.Must(read(testkit.Must(os.ReadFile(path))(t)))(t)
	testkit.Equal(t, "in a copy of the file", totalsOf(saved.Work), workTotals{Launches: 4, Untimed: 4, Bytes: 30})

	kept := testkit.Must(os.Open(path))(t)
	defer kept.Close()
	f.Folder = testkit.Must(gpulog.OpenFolder(f.dir, nil))(t)
	f.drain()
	testkit.Check(t, os.WriteFile(path, testkit.Must(io.ReadAll(kept))(t), 0o600)) // as if it could not be removed
	f.drain()
	testkit.Equal(t, "at the end", totalsOf(f.got.Work), workTotals{Launches: 19, Untimed: 4, Bytes: 1030})
	testkit.Equal(t, "losses", f.got.Lost(), 0)
	testkit.Equal(t, "times that a reader took it on", len(f.got.Processes), 3)
}

// Of 10 launches, 4 have their records, and the frame at hand has 5 more.
func TestAKillInTheMiddleOfAFrameCountsItsLaunchesOnce(t *testing.T) {
	for name, c := range map[string]struct {
		announced, written bool
		unrecorded         int64
	}{
		"while counters are raised":  {unrecorded: 6},
		"just before the head moves": {announced: true, unrecorded: 6},
		"before counters confirm it": {announced: true, written: true, unrecorded: 1},
	} {
		f := newTestFolder(t)
		log := f.newCountingLog(t)
		counter := log.add("k")
		counter.Awaited.Store(10)
		counter.Recorded.Store(4)
		counter.Recording.Store(9)
		if c.announced {
			log.Header().FrameEnd.Store(1)
		}
		if c.written {
			log.Write(kernels(counter.Name, 5))
		}
		testkit.Check(t, log.Kill())

		f.drain()
		testkit.Equal(t, name, totalsOf(f.got.Work).Untimed, c.unrecorded)
	}
}

// Names are long enough to fill dictionaries, so that segments of both sorts come while the reader is at work.
func TestCountersThatComeDuringAPassHaveTheirNames(t *testing.T) {
	f := newTestFolder(t)
	log := f.newCountingLog(t)
	want := launchesByName{}

	done := make(chan struct{})
	var producer sync.WaitGroup
	producer.Go(func() {
		defer close(done)
		for i := range 1000 {
			name := fmt.Sprint(strings.Repeat("k", 1000), i)
			log.add(name).Launches.Add(uint64(1 + i))
			want[name] = 1 + i
		}
	})

	got := launchesByName{}
	for running := true; running; f.Drain(got) {
		select {
		case <-done:
			running = false
		default:
		}
	}
	producer.Wait()
	testkit.Equal(t, "launches", got, want)
}

func TestACounterThatComesAfterTheDictionaryWasReadWaits(t *testing.T) {
	f := newTestFolder(t)
	log := f.newCountingLog(t)
	log.Write(kernels(log.add("first").Name, 2000)) // so many that a batch comes in the middle of the pass
	addLate := sync.OnceFunc(func() { log.add("late").Launches.Add(1) })

	got := launchesByName{}
	f.Drain(gpulog.Sinks{got, gpulog.SinkFunc(func(*gpulog.Batch) { addLate() })})
	f.Drain(got)
	testkit.Equal(t, "launches", got, launchesByName{"first": 2000, "late": 1})
}

func TestCountersAreReadFiveTimesASecond(t *testing.T) {
	f := newTestFolder(t)
	log := f.newCountingLog(t)
	log.add("k")
	memory := testkit.Must(os.ReadFile(log.Path()))(t)
	counter := frames.At[wire.Counter](memory[len(memory)-2*wire.Page:])

	synctest.Test(t, func(t *testing.T) {
		got := &testkit.Records{}
		read := testkit.Must(gpulog.NewLogReader(memory, got))(t)
		for range 100 {
			counter.Launches.Add(1)
			read(gpulog.Running)
			time.Sleep(100 * time.Millisecond)
		}
		testkit.Equal(t, "records in ten seconds", len(got.Work), 50)
	})
}

func TestCountersThatAreGarbage(t *testing.T) {
	f := newTestFolder(t)
	log := f.newCountingLog(t)
	log.add("good").Launches.Add(2)
	garbage := testkit.Must(log.AddCounters(1000))(t)
	_, _ = rand.NewChaCha8([32]byte{}).Read(frames.Bytes(garbage.Dict))
	garbage.Counters.Store(1 << 60)
	garbage.DictHead.Store(1 << 10)
	testkit.Check(t, log.Close())

	f.drain()
	testkit.Equal(t, "totals", totalsOf(f.got.Work), workTotals{Launches: 2, Untimed: 2})
	testkit.Equal(t, "some are damaged", f.got.Lost(gpulog.Damaged) > 500, true)
}

func FuzzLogWithCounters(f *testing.F) {
	log := newTestFolder(f).newCountingLog(f)
	log.add("k").Launches.Add(100)
	log.add("j").Awaited.Add(3)
	log.Write(samples(sampleOf(1, us, 40)))
	content := testkit.Must(os.ReadFile(log.Path()))(f)

	// An input is written over the counters' control page, and over the counters.
	control := len(content) - 3*wire.Page
	f.Add([]byte{}, []byte{})
	f.Add(content[control:][:16], bytes.Repeat([]byte{0xff}, 128))
	f.Add(append(content[control:][:16:16], 0xff, 0xff), bytes.Repeat([]byte{1, 0, 0, 0, 0, 0, 0, 0}, 100))

	f.Fuzz(func(t *testing.T, page, counters []byte) {
		changed := bytes.Clone(content)
		copy(changed[control:], page)
		copy(changed[control+wire.Page:], counters)

		got, _ := read(changed)
		again := testkit.Must(read(record(t, &got.Batch)))(t)
		testkit.Equal(t, "in a recording", totalsOf(again.Work), totalsOf(got.Work))
	})
}

func BenchmarkIdleCounters(b *testing.B) {
	f := newTestFolder(b)
	segment := testkit.Must(f.newWriter(b, 4096).AddCounters(4096))(b)
	segment.Counters.Store(4096)
	for b.Loop() {
		f.Drain(gpulog.SinkFunc(func(*gpulog.Batch) {}))
	}
}
