package outside

import (
	"compress/gzip"
	"os"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// barriers counts the threads that reach a barrier.
type barriers struct {
	tracegen.Base
	threads int
}

func (*barriers) Name() string                  { return "barriers" }
func (b *barriers) Initialize(*tracegen.Launch) { b.threads = 0 }
func (b *barriers) Finish(r *tracegen.Report)   { r.Count("threads", "", b.threads) }

func (b *barriers) Event(e *tracegen.Event) {
	if e.Kind == tracegen.Barrier {
		b.threads += len(e.Threads)
	}
}

func TestBarriers(t *testing.T) {
	file, _ := os.Open(os.Getenv("RECORDING"))
	in, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	err = gpulog.Read(in, tracegen.NewRunner(gpulog.SinkFunc(func(b *gpulog.Batch) {
		for _, r := range b.Results {
			got[b.Process.Name(b.Work[r.Work].Name)] = r.Value
		}
	}), &barriers{}))
	if err != nil || got["banks1"] != 256 || got["racy"] != 0 {
		t.Error(got, err)
	}
}
