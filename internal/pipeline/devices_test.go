//go:build cgo && linux

package pipeline

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// recordNode records a node with a busy GPU, one under MIG, and one that falls off the bus.
// It returns the live metrics at the end.
func recordNode(t *testing.T, files Files) []*dto.MetricFamily {
	node := fake.NewNode(3)
	node.GPUs[0].Run(uint32(os.Getpid()))
	node.GPUs[1].Slice(3, 3, 5)

	testkit.Check(t, files.Open())
	p := New(Options{Files: files}, slog.New(slog.DiscardHandler))
	await := func(family string, want float64) {
		testkit.Eventually(t, family, func() bool {
			sum, found := totals.New(testkit.Must(p.Gather())(t)).Sum(family)
			return found && sum == want
		})
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	backend := nvml.NewOver(node, nvml.Options{Interval: fake.Interval})
	devices := p.WatchDevices(ctx, DeviceOptions{Backend: backend, Interval: fake.Interval, Waste: &waste.Options{}})
	await("gpu_device_up", 3)
	node.GPUs[2].Lost.Store(true)
	node.XID(2, 79)
	await("gpu_device_up", 2)
	await("gpu_device_xid_errors_total", 1)

	stop()
	devices.Wait()
	testkit.Check(t, p.Close(FlushTime))
	return testkit.Must(p.Gather())(t)
}

func deviceText(t *testing.T, families []*dto.MetricFamily) string {
	families = slices.DeleteFunc(slices.Clone(families), func(f *dto.MetricFamily) bool {
		return !strings.HasPrefix(f.GetName(), "gpu_device_")
	})
	var text strings.Builder
	testkit.Check(t, scrape.WriteText(&text, families))
	return text.String()
}

func TestARecordingGivesTheLiveDeviceMetricsAndNoWorkload(t *testing.T) {
	for name, maxSize := range map[string]int64{"whole": 0, "capped from the start": 1, "capped later": 4 << 10} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "node.gpulog.gz")
			live := recordNode(t, Files{RecordPath: path, MaxRecordSize: maxSize})
			testkit.Equal(t, "live workloads", totals.New(live).By("gpu_workload_processes"), map[string]float64{})

			var dumped strings.Builder
			testkit.Check(t, DumpMetrics(&dumped, []string{path}, exporter.Options{}))
			testkit.Equal(t, "metrics", dumped.String(), deviceText(t, live))
			testkit.Contains(t, dumped.String(),
				`gpu_device_power_watts{gpu="0",uuid="GPU-0"} 123.456`,
				`gpu_device_memory_capacity_bytes{gpu="1",uuid="MIG-2"}`,
				`gpu_device_process_memory_bytes{gpu="0"`,
				`gpu_device_up{gpu="2",uuid="GPU-2"} 0`,
				`gpu_device_xid_code_errors_total{gpu="2",uuid="GPU-2",xid="79"} 1`)
			testkit.Equal(t, "the lost GPU's power", strings.Contains(dumped.String(), `power_watts{gpu="2"`), false)

			run := testkit.Must(ReadRun([]string{path}, exporter.Options{}))(t)
			testkit.Equal(t, "devices in a summary", strings.Contains(terminal.Summary(run, terminal.Screen{}), "GPU"), false)
		})
	}
}

func TestASummaryLeavesDevicesOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary.txt")
	recordNode(t, Files{SummaryPath: path})
	summary := testkit.ReadFile(t, path)
	testkit.Contains(t, summary, "0 records read", "gpu_exporter_driver_up 1")
	testkit.Equal(t, "mentions of devices", strings.Count(summary, "gpu_device_"), 0)
	testkit.Equal(t, "mentions of their usage", strings.Count(summary, waste.Prefix), 0)
}

func TestAJobThatEndsRightAfterItsCrashKeepsTheXIDAndItsProcess(t *testing.T) {
	for name, xidComesLast := range map[string]bool{"before the last drain": false, "after it": true} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "job.gpulog")
			var said testkit.Buffer
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the first call must be outside a bubble
			synctest.Test(t, func(t *testing.T) {
				files := Files{RecordPath: path}
				testkit.Check(t, files.Open())
				p := New(Options{Files: files}, slog.New(slog.NewTextHandler(&said, nil)))
				crashAndEnd(t, p, xidComesLast)
				testkit.Check(t, p.Close(FlushTime))
			})
			testkit.Contains(t, said.String(), `xid=31 from="train.py (pid 7)" evidence=fault`)

			var dumped strings.Builder
			testkit.Check(t, Dump(dump.Text(&dumped), []string{path}, exporter.Options{}))
			testkit.Contains(t, dumped.String(), "source=this_job process_pid=7 process_workload=train.py evidence=fault")
		})
	}
}

// crashAndEnd stops the sources as `run` does.
func crashAndEnd(t *testing.T, p *Pipeline, xidComesLast bool) {
	node := fake.NewNode(1)
	ctx, stop := context.WithCancel(t.Context())
	backend := nvml.NewOver(node, nvml.Options{Interval: fake.Interval})
	devices := p.WatchDevices(ctx, DeviceOptions{Backend: backend, Interval: fake.Interval, OneJob: true})
	synctest.Wait()

	if xidComesLast {
		time.AfterFunc(time.Second/2, func() { node.XID(0, 31) })
	} else {
		node.XID(0, 31)
	}
	stop()
	synctest.Wait()

	job := gpulog.NewProcess(gpulog.Facts{"script": "train.py", "pid": "7"})
	job.Devices[0] = gpulog.Facts{"uuid": "GPU-0"}
	now := time.Now().UnixNano()
	p.Consume(&gpulog.Batch{
		Process: job,
		Status:  gpulog.Status{Time: now, Exit: gpulog.Unclean},
		Faults:  []gpulog.Fault{{Time: now, Code: 700}},
	})
	devices.Wait()
	<-devices.monitor.Stopped() // AwaitDriver may give up first, and no goroutine may outlive a bubble
}
