package commands

import (
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// nodeRecording is of three mock GPUs: one is busy, one is under MIG, and one falls off the bus.
// It is never made again, because it shows that the names in a recording keep their meaning.
const nodeRecording = "testdata/mock-node.gpulog.gz"

func TestDumpShowsDevices(t *testing.T) {
	testkit.Golden(t, "testdata/mock-node.txt", output(t, "dump", "--format=metrics", nodeRecording))
	for _, format := range []string{"text", "json", "perfetto"} {
		dumped := output(t, "dump", "--format="+format, nodeRecording)
		testkit.Contains(t, dumped, "power_watts", "123.456", "fell off the bus")
	}

	alone := output(t, "dump", "--format=summary", fixture("basics"))
	withDevices := output(t, "dump", "--format=summary", fixture("basics"), nodeRecording)
	testkit.Equal(t, "a summary with devices", withDevices, alone)
}

func TestReplayServesDevicesAndSendsXIDs(t *testing.T) {
	collector := testkit.NewCollector(t)
	e := e2e.Start(t, collector.Env, "replay", nodeRecording)
	up := e.Scrape(t).By("gpu_device_up", "uuid")
	testkit.Equal(t, "GPUs", up, map[string]float64{"GPU-0": 1, "GPU-1": 1, "GPU-2": 0})
	happened, _ := e.Scrape(t).Sum("gpu_device_xid_last_timestamp_seconds")
	testkit.Equal(t, "exit code", e.Stop(syscall.SIGINT), 0)
	testkit.Contains(t, e.Out.String(), "A GPU reported an error", "uuid=GPU-2 xid=79")

	if len(collector.Logs) != 1 {
		t.Fatalf("%d log records", len(collector.Logs))
	}
	sent := collector.Logs[0]
	testkit.Contains(t, sent.GetBody().GetStringValue(), "XID 79 on GPU 2: the GPU fell off the bus")
	testkit.Equal(t, "the GPU", testkit.Attribute(sent.GetAttributes(), "hw.id").GetStringValue(), "GPU-2")
	testkit.Equal(t, "the time", float64(sent.GetTimeUnixNano()/1e6)/1e3, happened)
}

func TestAWorkloadCannotReportOnDevices(t *testing.T) {
	e := e2e.Serve(t, nil)
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: e.Dir, Facts: gpulog.MonitorFacts()}))(t)
	w.Device(0, gpulog.Facts{"uuid": "GPU-0"})
	w.Write(&gpulog.Batch{
		Readings: []gpulog.Reading{{Name: w.Name("up")}},
		XIDs:     []gpulog.XID{{Code: 79, Count: 1}},
	})
	testkit.Check(t, w.Close())

	e.AwaitSum(t, "gpu_exporter_records_dropped_total", 2)
	testkit.Equal(t, "devices", e.Scrape(t).By("gpu_device_info"), map[string]float64{})
}

// `run` made this recording on an H100, with its devices on.
func TestARealRecordingHasDevicesAndKernels(t *testing.T) {
	testkit.Contains(t, output(t, "dump", "--format=metrics", "testdata/devices.gpulog.gz"),
		`model="NVIDIA H100 80GB HBM3"`,
		`gpu_device_power_watts{gpu="0",uuid="GPU-fcb240ac-1eea-1f8f-9003-64b295cbb5f6"} 126.78`,
		`gpu_kernel_launches_total{kernel="tiny",workload="timers"} 10`)
}
