package files

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func recording(name string) string {
	return testkit.Path("testdata", "v1", name+".gpulog.gz")
}

func TestSeveralFilesMakeOneTimeline(t *testing.T) {
	var out bytes.Buffer
	sink := dump.Perfetto(&out)
	for _, name := range []string{"basics", "meters", "gates"} {
		testkit.Check(t, new(Reader).Read(recording(name), sink))
	}
	testkit.Check(t, sink.Close())

	var timeline struct {
		TraceEvents []struct {
			Name     string
			Category string  `json:"cat"`
			Track    int     `json:"tid"`
			Start    float64 `json:"ts"`
			Duration float64 `json:"dur"`
			Args     struct{ Name string }
		}
	}
	testkit.Check(t, json.Unmarshal(out.Bytes(), &timeline))

	const nanosecond = 0.001 // the times are microseconds
	trackNames := map[int]string{}
	trackEnds := map[int]float64{}
	trackOfCategory := map[string]string{}
	for _, e := range timeline.TraceEvents {
		if e.Name == "thread_name" {
			trackNames[e.Track] = e.Args.Name
			continue
		}
		trackOfCategory[e.Category] = trackNames[e.Track]

		if e.Category == "kernel" || e.Category == "copy" {
			testkit.Equal(t, "a slice overlaps the one before", e.Start < trackEnds[e.Track]-nanosecond, false)
			trackEnds[e.Track] = e.Start + e.Duration
		}
	}
	testkit.Contains(t, trackOfCategory["kernel"], "GPU 0 stream")
	testkit.Contains(t, trackOfCategory["region"], "regions")
	testkit.Contains(t, trackOfCategory["log"], "logs")
}

// FuzzRead takes any file through its reader, the analysis and the sinks. Each line of JSON output must stay JSON.
func FuzzRead(f *testing.F) {
	for _, path := range textFixtures {
		f.Add([]byte(testkit.ReadFile(f, path)))
	}
	f.Add([]byte(testkit.ReadFile(f, recording("meters"))))

	f.Fuzz(func(t *testing.T, content []byte) {
		var out bytes.Buffer
		metrics := exporter.New(exporter.Options{})
		lines := dump.JSON(&out)
		sinks := gpulog.Sinks{metrics, lines, dump.Perfetto(io.Discard)}

		path := testkit.File(t, "trace_0.tsv", string(content))
		_ = new(Reader).Read(path, analysis.New(analysis.Options{}, sinks...)) // most inputs have a fault

		testkit.Must(metrics.Gather())(t)
		testkit.Check(t, lines.Close())
		for line := range bytes.Lines(out.Bytes()) {
			testkit.Equal(t, string(line), json.Valid(line), true)
		}
	})
}
