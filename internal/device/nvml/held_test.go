//go:build cgo && linux

package nvml_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestOnlyTheLineOfAProgramsXIDWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		r := start(t, node, fake.Options{})
		node.XID(0, 31)
		node.XID(0, 48)
		synctest.Wait()
		r.expect("gpu_device_xid_code_errors_total", "xid", values{"31": 1, "48": 1})
		testkit.Contains(t, r.said.String(), "xid=48")
		testkit.Equal(t, "early lines", strings.Count(r.said.String(), "xid="), 1)

		time.Sleep(device.HoldXID + time.Millisecond)
		r.expect("gpu_device_xid_code_errors_total", "xid", values{"31": 1, "48": 1})
		testkit.Equal(t, "lines", strings.Count(r.said.String(), "xid="), 2)
	})
}

func TestAFloodOfXIDsIsCountedAtOnceAndLoggedWhole(t *testing.T) {
	const flood = 2000
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		r := start(t, node, fake.Options{})
		for range flood {
			node.XID(0, 13)
		}
		synctest.Wait()
		r.expect("gpu_device_xid_errors_total", "", values{"": flood})

		time.Sleep(device.HoldXID + time.Millisecond)
		testkit.Equal(t, "lines", strings.Count(r.said.String(), "xid=13"), flood)
	})
}

func TestAProcessThatCameAfterTheLastReadIsAUserToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		node.GPUs[0].Run(10)
		r := start(t, node, fake.Options{Host: host(t), Interval: time.Minute})
		time.Sleep(time.Second)

		node.GPUs[0].Run(10, 20)
		node.XID(0, 31)
		time.Sleep(device.HoldXID + time.Millisecond)
		testkit.Contains(t, r.said.String(), "not known", `users="train.py (pid 10, pod ns/a), train.py (pid 20, pod ns/b)"`)
	})
}
