//go:build cgo && linux

package deploy

import (
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// workloadName is that of the workload which serveWorkload feeds to its exporter.
const workloadName = "w"

// serveNode serves the metrics of a fake node with two XIDs, and returns its address.
func serveNode(t *testing.T) string {
	node := fake.NewNode(2)
	node.GPUs[0].Run(uint32(os.Getpid()))
	node.GPUs[0].GetMaxClockInfoFunc = node.GPUs[0].GetClockInfoFunc
	node.GPUs[0].GetCurrPcieLinkWidthFunc = func() (int, nvml.Return) { return 16, nvml.SUCCESS }
	kubelet := fake.Kubelet(t, fake.Pod("p", "nvidia.com/gpu", "GPU-0"))
	metrics := fake.Monitor(t, node, fake.Options{DCGM: true, Kubelet: kubelet})
	node.XID(0, 31)
	node.XID(0, 94)

	s := httptest.NewServer(server.New(metrics, slog.New(slog.DiscardHandler)))
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

// serveWorkload starts an exporter, and returns its address. Until the test ends it writes every
// recording to that exporter's folder again and again, so that all counters keep growing.
func serveWorkload(t *testing.T) string {
	exporter := e2e.Serve(t, nil, "--kernels.communication=transpose", "--kernels.max=1024", "--lines.per-second=1")
	recordings := testkit.Must(filepath.Glob(testkit.Path("testdata", "v1", "*")))(t)
	recordings = append(recordings, testkit.Path("testdata", "examples.gpulog.gz"))
	recordings = append(recordings, testkit.LightRecording(t))

	var feeding sync.WaitGroup
	t.Cleanup(feeding.Wait)
	feeding.Go(func() {
		running := map[string]func(){} // each runs until its next turn, since gauges go with their process
		for i := 0; t.Context().Err() == nil; i++ {
			recording := recordings[i%len(recordings)]
			if end := running[recording]; end != nil {
				end()
			}
			running[recording] = replay(t, recording, exporter.Dir)
			time.Sleep(100 * time.Millisecond)
		}
		for _, end := range running {
			end()
		}
	})
	return exporter.Address
}

// replay writes each process of a recording to a folder, as a live process would.
func replay(t *testing.T, recording, dir string) (end func()) {
	options := gpulog.WriterOptions{Dir: dir, Facts: gpulog.Facts{"GPULOG_WORKLOAD": workloadName, "RANK": "0"}}
	writers := map[*gpulog.Process]*gpulog.Writer{}
	_ = new(files.Reader).Read(recording, gpulog.SinkFunc(func(b *gpulog.Batch) {
		if writers[b.Process] == nil {
			writers[b.Process] = testkit.Must(gpulog.NewWriter(options))(t)
		}
		writeBatch(writers[b.Process], b)
	}))
	return func() {
		for _, w := range writers {
			_ = w.Close()
		}
	}
}

func writeBatch(w *gpulog.Writer, b *gpulog.Batch) {
	// Names that are registered in order get the ids that the records already have. Those count up from 1.
	for id := uint32(1); b.Process.Name(id) != gpulog.Other; id++ {
		w.Name(b.Process.Name(id))
	}
	for index, facts := range b.Process.Devices {
		w.Device(index, facts)
	}
	w.Write(b)
}
