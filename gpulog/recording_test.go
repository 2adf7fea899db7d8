package gpulog_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func fixture(t testing.TB, path string) []byte {
	return testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(path))(t))))(t)))(t)
}

func fixtures(t testing.TB) []string {
	return testkit.Must(filepath.Glob(testkit.Path("testdata", "v*", "*.gpulog.gz")))(t)
}

func read(t testing.TB, content []byte) (*testkit.Records, error) {
	t.Helper()
	got := &testkit.Records{}
	return got, gpulog.Read(bytes.NewReader(content), got)
}

// The fixtures come from a real GPU, and stay as they are: every later release must open them.
func TestFilesOfEachVersionOpenWhole(t *testing.T) {
	var counts string
	for _, path := range fixtures(t) {
		got := testkit.Must(read(t, fixture(t, path)))(t)
		counts += fmt.Sprintf("%s/%s: %d work, %d regions, %d memory, %d log records, %d lost\n",
			filepath.Base(filepath.Dir(path)), filepath.Base(path), len(got.Work), len(got.Regions), len(got.Memory), got.Logged(), got.Lost())

		var again bytes.Buffer
		recorder := gpulog.NewRecorder(&again, 0)
		testkit.Check(t, gpulog.Read(bytes.NewReader(fixture(t, path)), recorder))
		testkit.Check(t, recorder.Close())
		copied := testkit.Must(read(t, again.Bytes()))(t)
		testkit.Equal(t, "messages of a copy", copied.Messages(), got.Messages())
		testkit.Equal(t, "work of a copy", fmt.Sprint(copied.Work, copied.Names, copied.Regions), fmt.Sprint(got.Work, got.Names, got.Regions))
	}
	testkit.Golden(t, testkit.Path("testdata", "counts.txt"), counts)
}

func record(t testing.TB, batches ...*gpulog.Batch) []byte {
	var out bytes.Buffer
	r := gpulog.NewRecorder(&out, 0)
	for _, b := range batches {
		r.Consume(b)
	}
	testkit.Check(t, r.Close())
	return out.Bytes()
}

func TestDamagedAndCutRecordings(t *testing.T) {
	b := kernels(0, 128*3)
	b.Process = gpulog.NewProcess(gpulog.Facts{"program": "p"})
	whole := record(t, b)
	damaged := bytes.Clone(whole)
	damaged[len(whole)/2]++
	for name, c := range map[string]struct {
		content []byte
		records int
		says    string
	}{
		"damaged":  {damaged, 256, "13344 bytes at offset 13440 are damaged"},
		"cut":      {whole[:len(whole)/2], 128, "at offset 13440"},
		"no end":   {whole[:len(whole)-64], 384, "without its end"},
		"not ours": {[]byte("some other file, of at least thirty-two bytes"), 0, "not a log file"},
	} {
		got, err := read(t, c.content)
		testkit.Equal(t, name, len(got.Work), c.records)
		testkit.Contains(t, fmt.Sprint(err), c.says)
	}
}

func TestGraphLaunchFromNodesInSeveralBatches(t *testing.T) {
	p := gpulog.NewProcess(gpulog.Facts{"program": "p"})
	node := func(correlation uint32, start, end int64) gpulog.Work {
		return gpulog.Work{Graph: 2, Correlation: correlation, Start: start, End: end, Count: 1, Flags: gpulog.Sampled}
	}
	void := node(3, 99, 99)
	void.Flags |= gpulog.Untimed
	got := testkit.Must(read(t, record(t,
		&gpulog.Batch{Process: p, Work: []gpulog.Work{node(1, 0, 10), node(1, 12, 20), node(2, 30, 40)}},
		&gpulog.Batch{Process: p, Work: []gpulog.Work{node(2, 45, 60), void, void}})))(t)
	var launches, ns int64
	for _, w := range got.Work {
		if w.Kind == gpulog.Graph {
			launches, ns = launches+int64(w.Count), ns+w.Duration()
		}
	}
	testkit.Equal(t, "launches and time", []int64{launches, ns}, []int64{3, 20 + 30})
}

// A device's clock may be anywhere, and the wall clock may step. A line's time stays between the reads around it.
func TestDeviceClockIsBroughtToTheWallClock(t *testing.T) {
	const second = int64(1e9)
	p, s := gpulog.NewProcess(gpulog.Facts{"program": "p"}), site(1)
	p.Sites[1] = s
	batch := func(clock, since, now int64, anchors ...gpulog.Anchor) *gpulog.Batch {
		return &gpulog.Batch{
			Process: p, Status: gpulog.Status{Since: since * second, Time: now * second}, Anchors: anchors,
			Logs: []gpulog.Log{{Site: s, Data: []uint64{0}, Origin: gpulog.Origin{Clock: clock * second, Mask: 1, Words: 1, Segment: 1}}},
		}
	}
	got := testkit.Must(read(t, record(t, batch(1001, 1000, 1002), batch(1005, 5000, 5002), batch(1007, 102, 104),
		batch(1010, 104, 110, gpulog.Anchor{DeviceTime: 1009 * second, Start: 107 * second, End: 107 * second, Segment: 1}))))(t)
	var times []int64
	for _, l := range got.Logs {
		times = append(times, l.Time/second)
	}
	testkit.Equal(t, "times", times, []int64{1001, 5000, 104, 108})
}

func TestNamingAProcess(t *testing.T) {
	for want, args := range map[string][]string{
		"train.py": {"/usr/bin/python3", "-u", "-W", "ignore", "src/train.py", "--token", "secret"}, "vllm.api": {"python", "-um", "vllm.api"},
		"python3": {"python3", "-c", "secret"}, "solver": {"./solver", "-m", "secret"}, "unknown": nil,
	} {
		p := gpulog.NewProcess(gpulog.CommandFacts(args, []string{"SLURM_PROCID=1", "RANK=9", "KEY=secret"}))
		testkit.Equal(t, "workload and rank", []string{p.Workload(), p.Rank()}, []string{want, "9"})
		testkit.Equal(t, "a secret is kept", bytes.Contains(fmt.Append(nil, p.Facts), []byte("secret")), false)
	}
}

func TestNumbersOfEachType(t *testing.T) {
	for typ, c := range map[gpulog.Type][2]float64{
		gpulog.Int8: {0x80, -128}, gpulog.Uint16: {0x1ffff, 65535}, gpulog.Float16: {0xfc00, math.Inf(-1)}, gpulog.BFloat16: {0x3fc0, 1.5}, gpulog.Float32: {0x7fc00000, math.NaN()},
	} {
		l := gpulog.Log{Site: &gpulog.Site{Fields: []gpulog.Field{{Type: typ, Count: 1, Offset: 4}}}, Origin: gpulog.Origin{Mask: 1, Words: 1}, Data: []uint64{uint64(c[0]) << 32}}
		testkit.Equal(t, "number", l.Numbers(new([32]float64))[0], c[1], cmpopts.EquateNaNs())
	}
}

func ExampleWriter() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()

	w, _ := gpulog.NewWriter(gpulog.WriterOptions{Dir: dir})
	w.Write(&gpulog.Batch{Work: []gpulog.Work{{Name: w.Name("saxpy"), Start: 1000, End: 4000, Count: 1}}})
	_ = w.Close()

	folder, _ := gpulog.OpenFolder(dir, nil)
	folder.Drain(gpulog.SinkFunc(func(b *gpulog.Batch) {
		fmt.Println(b.Process.Name(b.Work[0].Name), b.Work[0].Duration(), b.Exit)
	}))
	_ = folder.Close()
	// Output: saxpy 3000 clean
}
