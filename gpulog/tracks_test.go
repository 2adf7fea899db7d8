package gpulog

import (
	"math"
	"math/rand/v2"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// trackedLog is the memory of a log with one track, and with counters whose names have their own ids.
type trackedLog struct {
	logFile
	*wire.TrackAndEntries
	marker *atomic.Uint32
	memory []byte
	clock  int64
}

func newTrackedLog(t *testing.T) *trackedLog {
	const dictBytes = 128 << 10
	const counters = 200
	segmentBytes := wire.SegmentBytes(dictBytes, wire.Page)
	l := &trackedLog{memory: frames.Bytes(make([]uint64, (wire.Page+3*segmentBytes)/8)), clock: int64(time.Hour)}
	l.logFile = newLogFile(func() int64 { return l.clock })

	header := frames.At[wire.Header](l.memory)
	header.Preamble = wire.NewPreamble()
	header.Segments.Store(3)
	header.Followed.Store(1)
	header.Capture.Store(uint32(Capturing))
	var segments []wire.Segment
	for i := range uint64(3) {
		segments = append(segments, wire.NewSegment(l.memory[wire.Page+i*segmentBytes:], dictBytes, wire.Page))
	}

	segments[1].Counters.Store(counters)
	for i := range counters {
		segments[1].FirstCounters(counters)[i].Name = uint32(i + 1)
	}
	segments[2].Tracks.Store(1)
	markers, tracks := segments[2].FirstTracks(1)
	l.marker = &markers[0]
	l.TrackAndEntries = &tracks[0]
	if err := l.view(l.memory); err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *trackedLog) launch(counter uint64, marked bool) {
	number := l.Launched.Add(1)
	if marked {
		counter |= 1 << wire.EntryTimeShift
		l.Marked.Store(number)
	}
	l.Entries[number%wire.TrackEntries].Store(counter)
}

// after lets time pass, and returns what a reader then finds.
func (l *trackedLog) after(wait time.Duration, exit Exit) *Batch {
	l.clock += int64(wait)
	found := &Batch{}
	l.drain(newArena(), SinkFunc(found.Append), exit)
	return found
}

func wantList(t *testing.T, b *Batch, want ...[2]uint32) {
	t.Helper()
	var got [][2]uint32
	for _, u := range b.Unfinished {
		got = append(got, [2]uint32{u.Name, u.Launches})
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the names and launches are %v, and should be %v", got, want)
	}
}

func TestTheListEndsAtTheNextMarker(t *testing.T) {
	for _, before := range []uint64{0, math.MaxUint32 - 2, 5 << 32} { // a marker has only 32 bits
		l := newTrackedLog(t)
		l.Launched.Store(before)
		l.launch(1, true)
		l.marker.Store(uint32(before + 1))
		for i, counter := range []uint64{2, 3, 2, 4, 5} {
			l.launch(counter, i >= 3)
		}

		wantList(t, l.after(0, Running))
		found := l.after(time.Second, Running)
		wantList(t, found, [2]uint32{2, 2}, [2]uint32{3, 1}, [2]uint32{4, 1})
		if u := found.Unfinished[0]; u.Behind != 1 || u.Time-u.Since != int64(time.Second) {
			t.Errorf("got %+v, and want 1 launch behind it, and a second of standing still", u)
		}
	}
}

func TestTheDriversAnswerHoldsOnlyForAWhile(t *testing.T) {
	l := newTrackedLog(t)
	l.launch(1, false)
	isBusy := func(wait time.Duration) bool { return l.after(wait, Running).Progress[0].Oldest != 0 }
	got := []bool{isBusy(0)}

	l.Busy.Store(1)
	l.BusyAt.Store(l.clock)
	got = append(got, isBusy(time.Second), isBusy(2*time.Second))
	if want := []bool{false, true, false}; !reflect.DeepEqual(got, want) {
		t.Errorf("before, just after and long after the answer, busy is %v, and should be %v", got, want)
	}
}

func TestARestartedReaderKeepsTheTimeAndRepeatsNoFault(t *testing.T) {
	l := newTrackedLog(t)
	l.launch(1, true)
	l.header.Allocation.Count.Store(1)
	began := l.clock
	first := l.after(0, Running)

	l.logFile = newLogFile(l.now)
	if err := l.view(l.memory); err != nil {
		t.Fatal(err)
	}
	second := l.after(time.Minute, Running)
	if p := second.Progress[0]; p.Oldest != began || p.LastLaunch != began {
		t.Errorf("got %+v, and want both times at %d", p, began)
	}
	if len(first.Faults) != 1 || len(second.Faults) != 0 {
		t.Errorf("the readers had %d and %d faults, and should have 1 and 0", len(first.Faults), len(second.Faults))
	}
}

func TestAFailureWaitsForTheRecordsBeforeIt(t *testing.T) {
	l := newTrackedLog(t)
	headBefore := l.hostHead()
	l.segments[hostSegment].Head.Add(4)
	l.header.Allocation.Count.Store(1)

	early := &Batch{}
	l.drainUpTo(headBefore, newArena(), SinkFunc(early.Append), Running)
	if next := l.after(0, Running); len(early.Faults) != 0 || len(next.Faults) != 1 {
		t.Errorf("the passes had %d and %d faults, and should have 0 and 1", len(early.Faults), len(next.Faults))
	}
}

func TestProgressWaitsWithAFault(t *testing.T) {
	l := newTrackedLog(t)
	l.launch(1, true)
	headBefore := l.hostHead()
	l.segments[hostSegment].Head.Add(4)
	l.Failed.Store(1)
	l.header.Fault.Count.Store(1)

	early := &Batch{}
	l.drainUpTo(headBefore, newArena(), SinkFunc(early.Append), Running)
	if len(early.Progress) != 0 {
		t.Errorf("got %+v, in which the stream seems to have finished", early.Progress)
	}
	wantList(t, l.after(0, Running), [2]uint32{1, 1})
}

func TestALongListLosesNamesButNoLaunch(t *testing.T) {
	const launches = 3 * wire.TrackEntries
	l := newTrackedLog(t)
	for i := range uint64(launches) {
		l.launch(1+i%200, false)
	}
	found := l.after(0, Unclean)
	var sum uint32
	for _, u := range found.Unfinished {
		sum += u.Launches
	}
	if sum != launches || len(found.Unfinished) > maxListed {
		t.Errorf("%d records have %d launches, and should have %d", len(found.Unfinished), sum, launches)
	}
}

func TestGarbageInTracksGivesOnlyValidRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		l := newTrackedLog(t)
		l.segments[2].Tracks.Store(1 + random.Uint64N(1<<uint(random.IntN(63))))
		for i := range l.segments[2].Dict {
			l.segments[2].Dict[i] = random.Uint64() >> random.IntN(65)
		}
		for _, u := range l.after(0, Unclean).Unfinished {
			if !u.valid(nil) {
				t.Fatalf("got %+v", u)
			}
		}
	}
}
