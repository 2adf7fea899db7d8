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
	file, err := os.Open(os.Getenv("RECORDING"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	recording, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}

	threads := map[string]float64{} // by kernel
	sink := gpulog.SinkFunc(func(b *gpulog.Batch) {
		for _, result := range b.Results {
			kernel := b.Process.Name(b.Work[result.Work].Name)
			threads[kernel] = result.Value
		}
	})
	if err := gpulog.Read(recording, tracegen.NewRunner(sink, &barriers{})); err != nil {
		t.Fatal(err)
	}

	if threads["banks1"] != 256 || threads["racy"] != 0 {
		t.Errorf("threads at a barrier: %v", threads)
	}
}
