package gpulog_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// recordingOf returns a recording of one process that ran ten kernels and ended.
func recordingOf(t *testing.T) []byte {
	b := kernels(0, 10)
	b.Process = newProcess()
	b.Exit = gpulog.Clean
	return record(t, b)
}

func TestARecordingThatIsCutAnywhereHasOneLoss(t *testing.T) {
	whole := recordingOf(t)
	const preambleBytes = 32 // which alone are a recording of nothing

	for length := len(gpulog.Magic); length <= len(whole); length += frames.WordBytes {
		// This is how a gzip stream ends that was never closed.
		unclosed := io.MultiReader(bytes.NewReader(whole[:length]), iotest.ErrReader(io.ErrUnexpectedEOF))
		readers := []io.Reader{unclosed}
		if length != preambleBytes && length < len(whole)-frames.Alignment*frames.WordBytes {
			readers = append(readers, bytes.NewReader(whole[:length]))
		}

		for _, r := range readers {
			var got testkit.Records
			testkit.Contains(t, fmt.Sprint(gpulog.Read(r, &got)), "cut")
			testkit.Equal(t, fmt.Sprint("losses at ", length), got.Lost(gpulog.Damaged), 1)
			if length == len(whole) {
				testkit.Equal(t, "kernels", len(got.Work), 10)
			}
		}
	}
}

func TestEndlessZerosAfterARecording(t *testing.T) {
	var got testkit.Records
	err := gpulog.Read(testkit.Endless(string(recordingOf(t)), "\x00"), &got)
	testkit.Contains(t, fmt.Sprint(err), "a stretch with no good frame is over the limit of 256 MiB")
	testkit.Equal(t, "kernels", len(got.Work), 10)
	testkit.Equal(t, "losses", got.Lost(gpulog.Damaged), 1)
}

func TestProcessesThatEachClaimAllNames(t *testing.T) {
	var content bytes.Buffer
	w := wire.NewRecordingWriter(&content)
	for stream := range uint16(1000) {
		w.Write([]uint64{0, 0, gpulog.MaxNames - 1, 'k'}, frames.NameEntry, stream)
	}
	testkit.Check(t, w.Flush())

	got, err := read(content.Bytes())
	testkit.Contains(t, fmt.Sprint(err), "dictionaries is over the limit of 256 MiB")
	testkit.Equal(t, "processes", len(got.Processes), 256)
}

func savedLog(t *testing.T) []byte {
	return fixture(t, testkit.Path("testdata", "v1", "log-file.gpulog.gz"))
}

func TestASavedLogIsReadOnlyAsFarAsItsSegmentsGo(t *testing.T) {
	content := savedLog(t)
	want := testkit.Must(read(content))(t)

	var got testkit.Records
	testkit.Check(t, gpulog.Read(testkit.Endless(string(content), "\x00"), &got))
	testkit.Equal(t, "messages", got.Messages(), want.Messages())

	err := gpulog.Read(testkit.Endless(string(content[:wire.Page]), "\x00"), gpulog.Sinks{})
	testkit.Contains(t, fmt.Sprint(err), "a segment's size is corrupt")
}

func TestASavedLogThatIsCutKeepsItsWholeFrames(t *testing.T) {
	content := savedLog(t)
	want := testkit.Must(read(content))(t)

	got, err := read(content[:len(content)-1])
	testkit.Contains(t, fmt.Sprint(err), "the log file is cut")
	testkit.Equal(t, "messages", got.Messages(), want.Messages())
	testkit.Equal(t, "losses", got.Lost(gpulog.Damaged), want.Lost(gpulog.Damaged)+1)

	got, err = read(content[:100])
	testkit.Contains(t, fmt.Sprint(err), "the log file is cut")
	testkit.Equal(t, "losses within the header", got.Lost(gpulog.Damaged), 1)
}

// withLargestRing adds the start of a segment to a log, and returns the length of the rest of that segment.
func withLargestRing(content []byte) (start string, rest int64) {
	frames.At[wire.Header](content).Segments.Add(1)
	page := make([]byte, wire.Page)
	control := frames.At[wire.Control](page)
	control.DictBytes = wire.Page
	control.RingBytes = wire.MaxRingBytes
	return string(content) + string(page), wire.Page + wire.MaxRingBytes
}

func TestASavedLogWithTheLargestRing(t *testing.T) {
	want := testkit.Must(read(savedLog(t)))(t)
	start, rest := withLargestRing(savedLog(t))
	length := int64(len(start)) + rest

	file := testkit.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer file.Close()
	testkit.Must(file.WriteAt([]byte(start), 0))(t)
	testkit.Check(t, file.Truncate(length))

	for name, c := range map[string]struct {
		content io.Reader
		fault   string
	}{
		"a file":        {content: file, fault: "<nil>"},
		"unused, piped": {content: io.LimitReader(testkit.Endless(start, "\x00"), length), fault: "<nil>"},
		"full, piped":   {content: testkit.Endless(start, "x"), fault: "over the limit of 128 MiB"},
	} {
		var got testkit.Records
		testkit.Contains(t, fmt.Sprint(gpulog.Read(c.content, &got)), c.fault)
		testkit.Equal(t, name, strings.Join(got.Messages(), "\n"), strings.Join(want.Messages(), "\n"))
	}
}
