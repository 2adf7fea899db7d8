//go:build cgo && linux

package nvml_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheLastXIDUnderDCGMsName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(5)
		r := start(t, node, fake.Options{})
		time.Sleep(time.Second)
		node.XID(1, 79)
		node.XID(2, 31)
		node.XID(3, 999)
		time.Sleep(time.Second)
		for _, lost := range []int{1, 2, 4} {
			node.GPUs[lost].Lost.Store(true)
		}

		time.Sleep(time.Second)
		r.expect("DCGM_FI_DEV_XID_ERRORS", "gpu err_code err_msg", values{
			"0 0 No Error": 0, "1 79 GPU has fallen off the bus": 79, "2 31 GPU memory page fault": 31,
			"3 999 Unknown Error": 999,
		})
		time.Sleep(6 * time.Minute)
		r.expect("DCGM_FI_DEV_XID_ERRORS", "gpu err_msg", values{
			"0 No Error": 0, "1 GPU has fallen off the bus": 79, "3 No Error": 0,
		})
	})
}

func TestEngineActivityBeforeHopper(t *testing.T) {
	const field = "DCGM_FI_PROF_GR_ENGINE_ACTIVE"
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(3)
		for _, ampere := range node.GPUs[1:] {
			ampere.GpmQueryDeviceSupportFunc = func() (nvml.GpmSupport, nvml.Return) { return nvml.GpmSupport{}, nvml.SUCCESS }
		}
		node.GPUs[2].Slice(3)
		r := start(t, node, fake.Options{})
		r.expect(field, "gpu", values{"1": 0.57}) // GPM needs two samples
		time.Sleep(time.Second)
		r.expect(field, "gpu", values{"0": 0.25, "1": 0.57})

		for _, family := range testkit.Must(r.Gather())(t) {
			if family.GetName() == field {
				testkit.Contains(t, family.GetHelp(), "Before Hopper")
			}
		}
	})
}
