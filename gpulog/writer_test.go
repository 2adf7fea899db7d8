package gpulog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// line returns a batch of one host log, whose message is its level's number.
func line(level gpulog.Level) *gpulog.Batch {
	site := newSite(1 + uint64(level))
	site.Level = level
	log := gpulog.Log{Site: site, Origin: gpulog.Origin{Mask: 1, Words: 1}, Data: []uint64{uint64(level)}}
	return &gpulog.Batch{Logs: []gpulog.Log{log}}
}

func TestASixteenthOfTheRingIsForErrors(t *testing.T) {
	const frameBytes = 96
	f := newTestFolder(t)
	w := f.newWriter(t, 4096)
	for _, level := range []gpulog.Level{gpulog.Warn, gpulog.Error} {
		for range 100 {
			w.Write(line(level))
		}
	}
	f.drain()

	messages := strings.Join(f.got.Messages(), "")
	testkit.Equal(t, "warnings", strings.Count(messages, "2"), (4096-256)/frameBytes)
	testkit.Equal(t, "errors", strings.Count(messages, "3"), 256/frameBytes)
	testkit.Equal(t, "read and dropped", f.got.Logged()+f.got.Lost(gpulog.RingFull), 200)
}

func TestAWriterObeysTheLevelThatControlSets(t *testing.T) {
	f := newTestFolder(t)
	w := f.newWriter(t, 4096)
	writeEachLevel := func() string {
		for level := range gpulog.Off {
			w.Write(line(level))
		}
		var got testkit.Records
		f.Drain(&got)
		testkit.Equal(t, "lost", got.Lost(), 0)
		return strings.Join(got.Messages(), "")
	}

	testkit.Equal(t, "at first", writeEachLevel(), "0123")
	for level, want := range map[gpulog.Level]string{gpulog.Debug: "0123", gpulog.Warn: "23", gpulog.Off: ""} {
		producers := testkit.Must(gpulog.Control(f.dir, gpulog.Settings{Level: &level}))(t)
		testkit.Equal(t, "producers", producers, 1)
		testkit.Equal(t, level.String(), writeEachLevel(), want)
	}
}

func TestAClosedWriterWritesNothing(t *testing.T) {
	f := newTestFolder(t)
	w := f.newWriter(t, 4096)
	testkit.Check(t, w.Close())

	w.Write(kernels(w.Name("k"), 1))
	w.WriteRegion(&gpulog.Region{Count: 1})
	w.Device(0, gpulog.Facts{"uuid": "GPU-0"})
	f.drain()
	testkit.Equal(t, "records", len(f.got.Work)+len(f.got.Regions), 0)
	testkit.Equal(t, "exits", f.got.Exits, []gpulog.Exit{gpulog.Clean})
}

func TestTheFoldersBudgetHoldsWithNoExporter(t *testing.T) {
	t.Setenv("GPULOG_BUDGET", "9") // two logs fit
	options := gpulog.WriterOptions{Dir: testkit.MemoryDir(t), RingBytes: 4 << 20}

	// Each of these that finds the folder full removes an ended one.
	for range 4 {
		testkit.Check(t, testkit.Must(gpulog.NewWriter(options))(t).Close())
	}
	for range 2 {
		w := testkit.Must(gpulog.NewWriter(options))(t)
		defer w.Close()
	}
	_, err := gpulog.NewWriter(options)
	testkit.Contains(t, fmt.Sprint(err), "GPULOG_BUDGET")

	for _, want := range []int64{4 + 1, 0} { // a second exporter does not count them again
		f := testkit.Must(gpulog.OpenFolder(options.Dir, nil))(t)
		f.Drain(gpulog.Sinks{})
		testkit.Equal(t, "removed or refused", f.Stats().Lost, want)
		testkit.Equal(t, "open", f.Stats().Open, 2)
		testkit.Check(t, f.Close())
	}
}
