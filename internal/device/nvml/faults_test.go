//go:build cgo && linux

package nvml_test

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestOneBadGPUSpoilsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(4)
		r := start(t, node, fake.Options{})
		node.GPUs[1].Hung.Store(true)
		node.GPUs[2].Lost.Store(true)
		node.GPUs[3].Busy.Store(1 << 30)
		time.Sleep(2*time.Minute + 100*time.Millisecond)
		r.expect("gpu_device_up", "uuid", values{"GPU-0": 1, "GPU-1": 0, "GPU-2": 0, "GPU-3": 1})
		r.expect("DCGM_FI_DEV_GPU_TEMP", "gpu", values{"0": 61, "3": 61})
		r.expect("gpu_device_utilization_ratio", "gpu", values{"0": 0.57})
		dropped := r.by("gpu_device_readings_dropped_total", "gpu", "reason")
		testkit.Equal(t, "impossible values", dropped["3 impossible"], 600)

		node.GPUs[1].Hung.Store(false)
		time.Sleep(2*time.Minute + 50*time.Millisecond)
		r.expect("gpu_device_up", "uuid", values{"GPU-0": 1, "GPU-1": 1, "GPU-2": 0, "GPU-3": 1})
		testkit.Equal(t, "complaints", strings.Count(r.said.String(), "does not answer"), 1)
	})
}

func TestAHungGPUIsDownAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		r := start(t, node, fake.Options{})
		node.GPUs[0].Hung.Store(true)
		defer node.GPUs[0].Hung.Store(false)

		time.Sleep(fake.Interval + device.Deadline - time.Millisecond)
		r.expect("gpu_device_up", "", values{"": 1})
		time.Sleep(2 * time.Millisecond)
		r.expect("gpu_device_up", "", values{"": 0})
		r.expect("gpu_device_power_watts", "", values{})
	})
}

func TestDriverComesLateAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		node.NoDriver.Store(true)
		r := start(t, node, fake.Options{})
		r.expect("gpu_device_up", "", values{})
		for _, up := range []float64{1, 0, 1} {
			node.NoDriver.Store(up == 0)
			time.Sleep(2100 * time.Millisecond)
			r.expect("gpu_device_up", "uuid", values{"GPU-0": up})
			r.expect("gpu_exporter_driver_up", "", values{"": up})
		}
	})
}

func TestAGPUThatIsLostFromTheStartIsUnknownUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		node.GPUs[1].Lost.Store(true)
		r := start(t, node, fake.Options{})
		r.expect("gpu_device_up", "gpu uuid", values{"0 GPU-0": 1, "1 unknown": 0})

		node.GPUs[1].Lost.Store(false)
		time.Sleep(1100 * time.Millisecond)
		r.expect("gpu_device_up", "gpu uuid", values{"0 GPU-0": 1, "1 GPU-1": 1})
	})
}

func TestAGPUThatIsNotOursIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(3)
		node.GPUs[0].Denied.Store(true)
		node.GPUs[2].Denied.Store(true)
		r := start(t, node, fake.Options{})
		for range 2 {
			r.expect("gpu_device_up", "gpu uuid", values{"1 GPU-1": 1})
			r.expect("gpu_device_info", "gpu", values{"1": 1})
			r.expect("DCGM_FI_DEV_XID_ERRORS", "gpu", values{"1": 0})
			time.Sleep(3*time.Minute + 50*time.Millisecond)
		}
		testkit.Equal(t, "starts of NVML", len(node.InitCalls()), 1)
		testkit.Equal(t, "notes", strings.Count(r.said.String(), "may not open"), 2)
		testkit.Equal(t, "errors", strings.Count(r.said.String(), "level=ERROR"), 0)

		node.GPUs[0].Denied.Store(false)
		time.Sleep(time.Second)
		r.expect("gpu_device_up", "uuid", values{"GPU-0": 1, "GPU-1": 1})
	})
}

func TestAGPUThatIsSlowToSayThatItIsNotOurs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		node.GPUs[0].Denied.Store(true)
		node.GPUs[0].Hung.Store(true)
		time.AfterFunc(2*device.Deadline, func() { node.GPUs[0].Hung.Store(false) })
		r := start(t, node, fake.Options{})
		r.expect("gpu_device_up", "uuid", values{"GPU-1": 1})
		r.expect("gpu_device_info", "uuid", values{"GPU-1": 1})
	})
}

func TestAGPUThatWasOursAndIsDeniedIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		r := start(t, node, fake.Options{})
		node.NoDriver.Store(true)
		node.GPUs[0].Denied.Store(true)
		time.Sleep(2100 * time.Millisecond)
		node.NoDriver.Store(false)
		time.Sleep(2 * time.Second)
		r.expect("gpu_device_up", "uuid", values{"GPU-0": 0})
	})
}

func TestABlockedSinkLeavesReadingsAbsentAndNoGPUDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blockFrom := time.Now().Add(time.Second)
		unblock := make(chan struct{})
		r := start(t, fake.NewNode(1), fake.Options{Sink: gpulog.SinkFunc(func(*gpulog.Batch) {
			if time.Now().After(blockFrom) {
				<-unblock
			}
		})})

		time.Sleep(time.Minute + 50*time.Millisecond)
		r.expect("gpu_device_up", "", values{})
		r.expect("gpu_device_power_watts", "", values{})
		r.expect("DCGM_FI_DEV_POWER_USAGE", "", values{})
		r.expect("gpu_device_xid_errors_total", "", values{"": 0})

		close(unblock)
		synctest.Wait()
		r.expect("gpu_device_up", "", values{"": 1})
	})
}

func TestXIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		var messages testkit.Buffer
		r := start(t, node, fake.Options{Sink: gpulog.SinkFunc(func(b *gpulog.Batch) {
			for _, x := range b.XIDs {
				_, _ = messages.Write([]byte(x.Message(b.Process)))
			}
		})})
		node.GPUs[1].Lost.Store(true)
		node.XID(1, 79)
		node.XID(1, 79)
		synctest.Wait()
		r.expect("gpu_device_xid_errors_total", "gpu", values{"0": 0, "1": 2})
		r.expect("gpu_device_xid_last_timestamp_seconds", "gpu", values{"1": float64(time.Now().Unix())})
		r.expect("DCGM_FI_DEV_XID_ERRORS", "gpu err_code", values{"0 0": 0, "1 79": 79})
		testkit.Contains(t, r.said.String(), "fell off the bus")
		testkit.Equal(t, "records", strings.Count(messages.String(), "XID 79 on GPU 1: the GPU fell off the bus"), 2)

		time.Sleep(6 * time.Minute)
		r.expect("DCGM_FI_DEV_XID_ERRORS", "gpu", values{"0": 0, "1": 79}) // it is still off the bus
		r.expect("DCGM_EXP_XID_ERRORS_TOTAL", "gpu xid", values{"0 ": 0, "1 79": 2})
	})
}

func TestXIDsFromTheKernelsLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Second) }) // for the log's reader to end its pause
		path := testkit.File(t, "kmsg", "4,1,1,-;NVRM: Xid (PCI:0000:1a:00): 13, from before the start\n")
		r := start(t, fake.NewNode(2), fake.Options{KernelLog: path})
		synctest.Wait()

		file := testkit.Must(os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0))(t)
		defer func() { _ = file.Close() }()
		for _, part := range []string{"4,2,2,-;NVRM: Xid (PCI:0000:1b:00): 6", "2, pid=1, halted\n"} {
			testkit.Must(file.WriteString(part))(t)
			time.Sleep(1100 * time.Millisecond)
		}
		r.expect("gpu_device_xid_code_errors_total", "gpu xid", values{"1 62": 1})
		r.expect("gpu_device_xid_errors_total", "gpu", values{"0": 0, "1": 1})
	})
}
