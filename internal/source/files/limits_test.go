package files

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// flushed returns a gzip stream whose writer was killed after a flush.
func flushed(t *testing.T, content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testkit.Must(io.WriteString(w, content))(t)
	testkit.Check(t, w.Flush())
	return out.String()
}

func unpacked(t *testing.T, path string) string {
	in := testkit.Must(gzip.NewReader(strings.NewReader(testkit.ReadFile(t, path))))(t)
	return string(testkit.Must(io.ReadAll(in))(t))
}

func readContent(t *testing.T, content string) (*testkit.Records, error) {
	got := &testkit.Records{}
	return got, new(Reader).Read(testkit.File(t, "input", content), got)
}

func TestAGzipStreamThatWasNeverClosed(t *testing.T) {
	contents := []string{unpacked(t, recording("meters")), unpacked(t, recording("log-file"))}
	for _, path := range textFixtures {
		contents = append(contents, testkit.ReadFile(t, path))
	}

	for _, content := range contents {
		want := testkit.Must(readContent(t, content))(t)
		got, err := readContent(t, flushed(t, content))
		testkit.Contains(t, fmt.Sprint(err), "cut")
		testkit.Equal(t, "work", got.Work, want.Work)
		testkit.Equal(t, "messages", got.Messages(), want.Messages())
		testkit.Equal(t, "losses", got.Lost(gpulog.Damaged), want.Lost(gpulog.Damaged)+1)
	}

	for _, length := range []int{len(gzipMagic), len(flushed(t, ""))} {
		got, err := readContent(t, flushed(t, "")[:length])
		testkit.Contains(t, fmt.Sprint(err), "it is cut before its first record")
		testkit.Equal(t, "losses of an empty one", got.Lost(gpulog.Damaged), 1)
	}
}

func TestASummaryIsBounded(t *testing.T) {
	reader := Reader{Summary: func(_ string, in io.Reader) error {
		_, err := io.Copy(io.Discard, in)
		return err
	}}
	for unit, fault := range map[string]string{
		"a":     "a line is over the limit of 64 KiB",
		"a 1\n": "the summary is over the limit of 32 MiB",
	} {
		endless := testkit.Endless(SummaryMark, unit)
		testkit.Contains(t, fmt.Sprint(reader.readContent("-", endless, newGuard(nil))), fault)
	}
}

// hoarder is an output that keeps a MiB for each process.
type hoarder struct {
	testkit.Records
	kept map[*gpulog.Process][]byte
}

func (h *hoarder) Consume(b *gpulog.Batch) {
	if h.kept[b.Process] == nil {
		h.kept[b.Process] = make([]byte, 1<<20)
	}
	h.Records.Consume(b)
}

const hoardedProcesses = 200

// hoard reads a recording whose processes each ran so many kernels.
func hoard(t *testing.T, kernels int) (*hoarder, error) {
	var content bytes.Buffer
	recorder := gpulog.NewRecorder(&content, 0)
	work := slices.Repeat([]gpulog.Work{{Count: 1}}, kernels)
	for range hoardedProcesses {
		recorder.Consume(&gpulog.Batch{Process: gpulog.NewProcess(gpulog.Facts{}), Work: work})
	}
	testkit.Check(t, recorder.Close())
	path := testkit.File(t, "input", content.String())

	runtime.GC() // garbage from before would add to the allowance
	got := &hoarder{kept: map[*gpulog.Process][]byte{}}
	return got, new(Reader).Read(path, got)
}

func TestAFileThatFillsTheOutputsIsStopped(t *testing.T) {
	got, err := hoard(t, 1)
	testkit.Contains(t, fmt.Sprint(err), "series is over the limit of 8", "GOMEMLIMIT")
	testkit.Near(t, "kernels", float64(len(got.Work)), 100, 0.25)
	testkit.Equal(t, "processes that ended", len(got.Exits), len(got.Processes))
	testkit.Equal(t, "losses", got.Lost(gpulog.Damaged), 1)

	before := debug.SetMemoryLimit(1 << 30)
	defer debug.SetMemoryLimit(before)
	testkit.Equal(t, "kernels under a higher limit", len(testkit.Must(hoard(t, 1))(t).Work), hoardedProcesses)
}

// The series of many ranks take about 50 times the size of their gzipped recording.
func TestARecordingMayFillManyTimesItsSize(t *testing.T) {
	const kernels = 200 // 20 KiB
	testkit.Equal(t, "kernels", len(testkit.Must(hoard(t, kernels))(t).Work), hoardedProcesses*kernels)
}
