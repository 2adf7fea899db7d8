package chrometrace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// workOf returns the name of each kernel and the direction of each copy in a trace, and the trace's fault.
func workOf(trace string) ([]string, error) {
	var work []string
	err := chrometrace.Read(strings.NewReader(trace), gpulog.SinkFunc(func(b *gpulog.Batch) {
		for _, w := range b.Work {
			if w.Kind == gpulog.Kernel {
				work = append(work, b.Process.Name(w.Name))
			} else {
				work = append(work, w.Direction.String())
			}
		}
	}))
	return work, err
}

func TestAFaultKeepsTheEventsThatAreWhole(t *testing.T) {
	trace := testkit.ReadFile(t, "testdata/trace.json")
	for _, c := range []struct {
		content string
		kept    []string
		fault   string
	}{
		{content: trace[:600], kept: []string{`add\`}, fault: "cut at offset"},
		{
			content: strings.Replace(trace, `"dur": 3`, `"dur": -3`, 1),
			kept:    []string{`add\`, "host_to_device", "memset"},
			fault:   `the event "older" at offset`,
		},
		{content: `{"a": 1}`, fault: "no traceEvents"},
	} {
		kept, err := workOf(c.content)
		testkit.Contains(t, fmt.Sprint(err), c.fault)
		testkit.Equal(t, "kept despite "+c.fault, kept, c.kept)
	}
}

func TestEachVendorsNamesForCopies(t *testing.T) {
	for name, want := range map[string]string{
		"Memcpy HtoD (Pageable -> Device)": "host_to_device",
		"Memcpy AtoH":                      "device_to_host",
		"Memcpy PtoP":                      "peer_to_peer",
		"CopyDeviceToDevice":               "device_to_device",
		"Memcpy M2H":                       "host_to_host",
		"Memcpy HtoP":                      "other",
		"Memcpy":                           "other",
	} {
		work, err := workOf(`[{"ph": "X", "cat": "gpu_memcpy", "name": "` + name + `", "ts": 1, "dur": 1}]`)
		testkit.Check(t, err)
		testkit.Equal(t, name, work, []string{want})
	}
}

func TestSamples(t *testing.T) {
	for name, want := range map[string]struct{ launches, seconds float64 }{
		"alexnet": {launches: 79, seconds: 10692e-6},
		"triton":  {launches: 1, seconds: 1.76e-6},
	} {
		path := testkit.Samples(t, "traces/"+name+".json.gz")[0]
		metrics := exporter.New(exporter.Options{MaxKernels: -1})
		testkit.Check(t, new(files.Reader).Read(path, metrics))

		m := totals.New(testkit.Must(metrics.Gather())(t))
		testkit.Equal(t, "launches", m.By("gpu_kernel_launches_total")[""], want.launches)
		testkit.Near(t, "seconds", m.By("gpu_kernel_seconds_total")[""], want.seconds, 1e-9)
	}
}

func TestLetterCaseMakesNoDifference(t *testing.T) {
	work, err := workOf(`[{"ph": "x", "cat": "KERNEL", "name": "k", "ts": 1, "dur": 1},
		{"ph": "X", "cat": "Memset", "ts": 2, "dur": 1}, {"ph": "X", "cat": "Operator", "ts": 1, "dur": 1}]`)
	testkit.Check(t, err)
	testkit.Equal(t, "work", work, []string{"k", "memset"})
}
