package gpulog_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// fixture returns the content of a compressed file.
func fixture(t testing.TB, path string) []byte {
	packed := testkit.Must(os.ReadFile(path))(t)
	unpacked := testkit.Must(gzip.NewReader(bytes.NewReader(packed)))(t)
	return testkit.Must(io.ReadAll(unpacked))(t)
}

func read(content []byte) (*testkit.Records, error) {
	got := &testkit.Records{}
	return got, gpulog.Read(bytes.NewReader(content), got)
}

func record(t testing.TB, batches ...*gpulog.Batch) []byte {
	var out bytes.Buffer
	recorder := gpulog.NewRecorder(&out, 0)
	for _, b := range batches {
		recorder.Consume(b)
	}
	testkit.Check(t, recorder.Close())
	return out.Bytes()
}

// recordAgain copies a file through a recorder.
func recordAgain(t testing.TB, content []byte, maxBytes int64) []byte {
	var out bytes.Buffer
	recorder := gpulog.NewRecorder(&out, maxBytes)
	testkit.Check(t, gpulog.Read(bytes.NewReader(content), recorder))
	testkit.Check(t, recorder.Close())
	return out.Bytes()
}

func newProcess() *gpulog.Process { return gpulog.NewProcess(gpulog.Facts{"program": "p"}) }

// The fixtures come from a real GPU, and stay as they are: every later release must open them.
func TestFilesOfEachVersionOpenWhole(t *testing.T) {
	var counts strings.Builder
	for _, path := range testkit.Must(filepath.Glob(testkit.Path("testdata", "v*", "*.gpulog.gz")))(t) {
		content := fixture(t, path)
		got := testkit.Must(read(content))(t)
		fmt.Fprintf(&counts, "%s/%s: %d work, %d regions, %d memory, %d log records, %d lost\n",
			filepath.Base(filepath.Dir(path)), filepath.Base(path),
			len(got.Work), len(got.Regions), len(got.Memory), got.Logged(), got.Lost())

		copied := testkit.Must(read(recordAgain(t, content, 0)))(t)
		testkit.Equal(t, "messages of a copy", copied.Messages(), got.Messages())
		testkit.Equal(t, "work of a copy",
			fmt.Sprint(copied.Work, copied.Names, copied.Regions), fmt.Sprint(got.Work, got.Names, got.Regions))
	}
	testkit.Golden(t, testkit.Path("testdata", "counts.txt"), counts.String())
}

func TestDamagedAndCutRecordings(t *testing.T) {
	b := kernels(0, 128*3) // three frames
	b.Process = newProcess()
	whole := record(t, b)
	damaged := bytes.Clone(whole)
	damaged[len(whole)/2]++

	for name, c := range map[string]struct {
		content []byte
		records int
		says    string
	}{
		"damaged":  {content: damaged, records: 256, says: "14368 bytes at offset 14464 are damaged"},
		"cut":      {content: whole[:len(whole)/2], records: 128, says: "at offset 14464"},
		"no end":   {content: whole[:len(whole)-64], records: 384, says: "without its end"},
		"not ours": {content: []byte("some other file, of at least thirty-two bytes"), says: "not a log file"},
	} {
		got, err := read(c.content)
		testkit.Equal(t, name, len(got.Work), c.records)
		testkit.Contains(t, fmt.Sprint(err), c.says)
	}
}

func TestRecordsStayWithTheirProcessWhenItsStatusIsDamaged(t *testing.T) {
	const statusFrameBytes = 64
	batch := func(program, message string) *gpulog.Batch {
		b := line(gpulog.Info)
		b.Logs[0].Site.Format = message
		b.Process = gpulog.NewProcess(gpulog.Facts{"program": program})
		b.Process.Sites[b.Logs[0].Site.ID] = b.Logs[0].Site
		return b
	}
	first := batch("first", "one")
	content := record(t, first, batch("second", "two"))
	firstStatus := len(record(t, first)) - 2*statusFrameBytes // the one that ends its stream comes after it
	content[firstStatus]++

	var got []string
	err := gpulog.Read(bytes.NewReader(content), gpulog.SinkFunc(func(b *gpulog.Batch) {
		for _, l := range b.Logs {
			got = append(got, b.Process.Workload()+": "+l.Site.Format)
		}
	}))
	testkit.Contains(t, fmt.Sprint(err), "64 bytes at offset")
	testkit.Equal(t, "logs", got, []string{"first: one", "second: two"})
}

func TestGraphLaunchFromNodesInSeveralBatches(t *testing.T) {
	node := func(correlation uint32, start, end int64) gpulog.Work {
		return gpulog.Work{Graph: 2, Correlation: correlation, Start: start, End: end, Count: 1, Flags: gpulog.SampledNode}
	}
	untimed := node(3, 99, 99)
	untimed.Flags |= gpulog.Untimed

	p := newProcess()
	content := record(t,
		&gpulog.Batch{Process: p, Work: []gpulog.Work{node(1, 0, 10), node(1, 12, 20), node(2, 30, 40)}},
		&gpulog.Batch{Process: p, Work: []gpulog.Work{node(2, 45, 60), untimed, untimed}},
	)

	var launches uint32
	var nanoseconds int64
	for _, w := range testkit.Must(read(content))(t).Work {
		if w.Kind == gpulog.Graph {
			launches += w.Count
			nanoseconds += w.Duration()
		}
	}
	testkit.Equal(t, "launches", launches, 3)
	testkit.Equal(t, "time", nanoseconds, 20+30)
}

// A device's clock may be anywhere, and the wall clock may step. A line's time stays between the reads around it.
func TestDeviceClockIsBroughtToTheWallClock(t *testing.T) {
	const second = int64(1e9)
	p := newProcess()
	p.Sites[1] = newSite(1)
	batch := func(clock, lastRead, read int64) *gpulog.Batch {
		origin := gpulog.Origin{Clock: clock * second, Mask: 1, Words: 1, Segment: 1}
		return &gpulog.Batch{
			Process: p,
			Status:  gpulog.Status{Since: lastRead * second, Time: read * second},
			Logs:    []gpulog.Log{{Site: p.Sites[1], Origin: origin, Data: []uint64{0}}},
		}
	}
	inStep := batch(1001, 1000, 1002)
	steppedOn := batch(1005, 5000, 5002)
	steppedBack := batch(1007, 102, 104)
	anchored := batch(1010, 104, 110)
	anchored.Anchors = []gpulog.Anchor{{DeviceTime: 1009 * second, Start: 107 * second, End: 107 * second, Segment: 1}}

	var times []int64
	for _, l := range testkit.Must(read(record(t, inStep, steppedOn, steppedBack, anchored)))(t).Logs {
		times = append(times, l.Time/second)
	}
	testkit.Equal(t, "times", times, []int64{1001, 5000, 104, 108})
}

func TestInvalidRecordsAreDroppedAndCounted(t *testing.T) {
	good := gpulog.Work{Start: 1, End: 2, Count: 1}
	got := testkit.Must(read(record(t, &gpulog.Batch{
		Process: newProcess(),
		Work:    []gpulog.Work{{Start: 2, End: 1}, good, {Kind: 200}, good},
		Regions: []gpulog.Region{{Energy: [3]float64{0, -1, 0}}},
		Memory:  []gpulog.Memory{{Kind: 200}},
		Tallies: []gpulog.Tally{{Site: 7}},
		Losses:  []gpulog.Loss{{Records: 9, Reason: 200}},
	})))(t)

	testkit.Equal(t, "work", got.Work, []gpulog.Work{good, good})
	testkit.Equal(t, "other records", len(got.Regions)+len(got.Memory)+len(got.Tallies), 0)
	testkit.Equal(t, "damaged", got.Lost(gpulog.Damaged), 5)
	testkit.Equal(t, "lost for a later release's reason", got.Lost(gpulog.UnknownKind), 9)
}

func TestPastItsCapARecordingKeepsTotals(t *testing.T) {
	p := newProcess()
	gauge := &gpulog.Site{ID: 1, Kind: gpulog.Gauge, Fields: []gpulog.Field{{Type: gpulog.Int64, Count: 1}}}
	p.Sites[1] = gauge
	batch := func(n int64) *gpulog.Batch {
		return &gpulog.Batch{
			Process: p,
			Logs:    []gpulog.Log{{Site: gauge, Origin: gpulog.Origin{Mask: 1, Words: 1}, Data: []uint64{uint64(n)}}},
			Notes:   []gpulog.Note{{Key: "k"}},
			Memory:  []gpulog.Memory{{Time: n, Bytes: uint64(n)}},
			Work:    []gpulog.Work{{Queued: 99, Start: 100, End: 1100 + n, Count: 1}},
			Regions: []gpulog.Region{{Start: 100, End: 1100 + n, Count: 1}, {Flags: gpulog.RegionOpen, Count: 1}},
			Losses:  []gpulog.Loss{{Records: uint64(n)}},
		}
	}
	got := testkit.Must(read(recordAgain(t, record(t, batch(5), batch(3)), 1)))(t)

	testkit.Equal(t, "logs and notes", len(got.Logs)+len(got.Notes), 0)
	testkit.Equal(t, "tallies", got.Tallies, []gpulog.Tally{{Site: 1, Records: 2, Value: 3}})
	testkit.Equal(t, "memory", got.Memory, []gpulog.Memory{{Time: 3, Bytes: 3}})
	testkit.Equal(t, "work", got.Work,
		[]gpulog.Work{{Queued: -2, End: 2008, Count: 2, Flags: gpulog.Folded | gpulog.Alike}})
	testkit.Equal(t, "regions", got.Regions,
		[]gpulog.Region{{End: 2008, Count: 2, Flags: gpulog.RegionFolded | gpulog.RegionAlike}})
	testkit.Equal(t, "losses", got.Losses, []gpulog.Loss{{Records: 8}})
}
