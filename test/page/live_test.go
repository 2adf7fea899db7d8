package page

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// keepLaunching writes the log of a process that launches a kernel until stop is called.
func keepLaunching(t *testing.T, dir string) (stop func()) {
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir, Facts: gpulog.Facts{"script": "train.py"}}))(t)

	stopping := make(chan struct{})
	go func() {
		for {
			now := time.Now().UnixNano()
			w.Write(&gpulog.Batch{Work: []gpulog.Work{{Name: w.Name("gemm"), Start: now - 1e6, End: now, Count: 1}}})
			select {
			case <-time.After(20 * time.Millisecond):
			case stopping <- struct{}{}:
				return
			}
		}
	}()
	return func() {
		<-stopping
		testkit.Check(t, w.Close())
	}
}

func awaitLaunches(t *testing.T, e *e2e.Exporter) {
	testkit.Eventually(t, "some launches", func() bool {
		launches, _ := e.Scrape(t).Sum("gpu_kernel_launches_total")
		return launches > 5
	})
}

func TestALivePageCollectsItsStacks(t *testing.T) {
	e := e2e.Serve(t, nil)
	defer keepLaunching(t, e.Dir)()
	awaitLaunches(t, e)

	address := "http://" + e.Address + "/"
	b := open(t, address, wide)
	testkit.Contains(t, b.text("#kernels tbody"), "100.0%", " 1.00 ms ", "gemm")
	testkit.Contains(t, b.text("nav"), "Metrics")
	b.await(frameLabels, "all train.py gemm")
	testkit.Equal(t, "requests", b.requests(), address+" "+address+"flame.json?seconds=5")
}

func TestAReportIsThePageOfItsRecording(t *testing.T) {
	report := filepath.Join(t.TempDir(), "gpu.html")
	record := filepath.Join(t.TempDir(), "run.gpulog")
	e := e2e.Serve(t, nil, "--report", report, "--record", record)
	stop := keepLaunching(t, e.Dir)
	awaitLaunches(t, e)
	stop()
	testkit.Equal(t, "exit code", e.Stop(syscall.SIGTERM), 0)

	shown := func(address string) string {
		b := open(t, address, wide)
		b.await(frameLabels, "gemm")
		return b.text("main")
	}
	testkit.Equal(t, "page", shown("file://"+report), shown(pageOf(t, record)))
}

func TestAReplayHasThePageOfItsFiles(t *testing.T) {
	e := e2e.Start(t, nil, "replay", starved, mockNode)
	b := open(t, "http://"+e.Address+"/", narrow)
	b.await(frameLabels, "loops.py:55")
	testkit.Contains(t, b.text("#wall-time"), "84% waiting for the host at loops.py:55, in DataLoader")
	testkit.Contains(t, b.text("#devices"), "DOWN", "means of the run's readings")
}
