package demo

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"path"
	"regexp"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func forEachRecording(t *testing.T, check func(t *testing.T, file string)) {
	for _, file := range testkit.Must(fs.Glob(recordings, "recordings/*"))(t) {
		t.Run(path.Base(file), func(t *testing.T) { check(t, file) })
	}
}

func totalsOf(t *testing.T, e *exporter.Exporter) totals.Totals {
	return totals.New(testkit.Must(e.Totals())(t))
}

func TestLapsAddUpAsTheRecordingDoes(t *testing.T) {
	const laps = 3
	forEachRecording(t, func(t *testing.T, file string) {
		once := exporter.New(exporter.Options{})
		testkit.Check(t, new(files.Reader).Read(file, once))

		played := exporter.New(exporter.Options{})
		j := testkit.Must(newJob(file, 2e18))(t)
		length := int64(lengthOf(j.due))
		testkit.Check(t, j.playUntil(j.due[0].Time+laps*length-1, played))

		runs := float64(laps)
		families := []string{kernelSeconds, busySeconds, "gpu_workload_kernel_launches_total", "gpu_graph_seconds_total"}
		if j.hang == nil {
			families = append(families, elapsedSeconds, idleSeconds, "gpu_workload_inferred_steps_total")
		} else {
			runs = 1
		}
		for _, family := range families {
			want, _ := totalsOf(t, once).Sum(family)
			got, _ := totalsOf(t, played).Sum(family)
			testkit.Near(t, family, got, runs*want, 1e-6)
		}
	})
}

func TestRecordingsTellNothingOfTheirMachine(t *testing.T) {
	telling := []string{`=/[a-z]{3,}/`, `\x00/[a-z]{3,}/`, `serial=`, `RUN_ID=`, `host=\w+`, `GPU-[0-9a-f-]{36}`}
	madeUp := regexp.MustCompile(`^(host=demo|GPU-0000000\d-[0-]+)$`)
	forEachRecording(t, func(t *testing.T, file string) {
		compressed := testkit.Must(recordings.ReadFile(file))(t)
		content := testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(compressed)))(t)))(t)

		var found [][]byte
		for _, pattern := range telling {
			found = append(found, regexp.MustCompile(pattern).FindAll(content, -1)...)
		}
		testkit.Equal(t, "it names a host and a GPU", len(found) >= 2, true)
		for _, text := range found {
			if !madeUp.Match(text) {
				t.Errorf("it has %q", text)
			}
		}
	})
}
