//go:build cgo && linux

package nvml_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/bus"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const firstBus = 0x1a

func withBus(t *testing.T, devices ...fake.PCIDevice) fake.Options {
	return fake.Options{Bus: bus.Bus{Root: fake.Root(t, devices...)}}
}

func TestWhichDevicesOnTheBusAreMissed(t *testing.T) {
	for name, c := range map[string]struct {
		other     fake.PCIDevice
		wholeNode bool
		missed    bool
	}{
		"it did not start":      {other: fake.PCIDevice{Driver: "nvidia"}, missed: true},
		"a refused one":         {other: fake.PCIDevice{Hidden: true}, missed: true},
		"one that nouveau took": {other: fake.PCIDevice{Driver: "nouveau"}, missed: true},
		"one with a display":    {other: fake.PCIDevice{Class: "0x030000"}, missed: true},
		"another container's":   {other: fake.PCIDevice{Driver: "nvidia", Hidden: true}},
		"one left out":          {other: fake.PCIDevice{Driver: "nvidia", Hidden: true}, wholeNode: true, missed: true},
		"a virtual machine's":   {other: fake.PCIDevice{Driver: "vfio-pci"}, wholeNode: true},
		"one that is excluded":  {other: fake.PCIDevice{Driver: "nvidia", Excluded: true}, wholeNode: true},
		"a virtual function":    {other: fake.PCIDevice{Virtual: true}, wholeNode: true},
		"an NVSwitch":           {other: fake.PCIDevice{Class: "0x068000"}, wholeNode: true},
		"a server's video":      {other: fake.PCIDevice{Vendor: "0x1a03", Class: "0x030000"}, wholeNode: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c.other.Address = "0000:05:00.0"
				o := withBus(t, append(fake.OnBus(firstBus, 2), c.other)...)
				o.Bus.WholeNode = c.wholeNode
				r := start(t, fake.NewNode(2), o)

				health := values{"0": 0, "1": 0}
				problems := values{}
				if c.missed {
					health["2"] = 40
					problems["2 missing"] = 40
					testkit.Equal(t, "its address", r.by("gpu_device_info", "gpu", "pci_bus_id")["2 00000000:05:00.0"], 1)
				}
				for range 2 {
					r.expect("gpu_device_health", "gpu", health)
					r.expect("gpu_device_health_problem", "gpu problem", problems)
					time.Sleep(3*time.Minute + 50*time.Millisecond)
				}
				testkit.Equal(t, "complaints", strings.Count(r.said.String(), "level=ERROR"), len(problems))
			})
		})
	}
}

func TestADriverThatComesLateWithOneGPUTooFew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		node.NoDriver.Store(true)
		r := start(t, node, withBus(t, fake.OnBus(firstBus-1, 3)...))
		r.expect("gpu_device_up", "gpu", values{"0": 0, "1": 0, "2": 0})
		r.expect("gpu_device_health_problem", "problem", values{"no_driver": 3 * 40})

		node.NoDriver.Store(false)
		time.Sleep(1100 * time.Millisecond)
		r.expect("gpu_device_info", "uuid pci_bus_id", values{
			"GPU-0 00000000:1A:00.0": 1, "GPU-1 00000000:1B:00.0": 1, "unknown 00000000:19:00.0": 1,
		})
		r.expect("gpu_device_health_problem", "gpu problem", values{"2 missing": 40})
	})
}

func TestAMissingGPUThatGoesToAVirtualMachineIsTakenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := withBus(t, append(fake.OnBus(firstBus, 1), fake.PCIDevice{Address: "0000:1b:00.0"})...)
		r := start(t, fake.NewNode(1), o)
		r.expect("gpu_device_up", "gpu", values{"0": 1, "1": 0})

		testkit.Check(t, os.Symlink("vfio-pci", filepath.Join(o.Bus.Root, "sys/bus/pci/devices/0000:1b:00.0/driver")))
		time.Sleep(2*time.Minute + 50*time.Millisecond)
		r.expect("gpu_device_up", "gpu", values{"0": 1})
		r.expect("gpu_device_health", "gpu", values{"0": 0})
	})
}

func TestAGPUThatIsLostFromTheStartIsNotAlsoMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(3)
		node.GPUs[1].Lost.Store(true)
		log := fake.NewKernelLog(t)
		log.Print("NVRM: Xid (PCI:0000:1b:00): 79, GPU has fallen off the bus.")
		o := withBus(t, fake.OnBus(firstBus, 3)...)
		o.KernelLog = log.Path
		r := start(t, node, o)
		r.expect("gpu_device_health_problem", "gpu problem", values{"1 lost": 40, "1 xid_79": 40})

		log.Print("NVRM: Xid (PCI:0000:1b:00): 119, Timeout")
		time.Sleep(1100 * time.Millisecond)
		r.expect("gpu_device_xid_code_errors_total", "gpu xid", values{"1 119": 1})
		testkit.Equal(t, "DCGM's last XID", r.by("DCGM_FI_DEV_XID_ERRORS", "gpu")["1"], 119)
	})
}

func TestAGPUWhoseAddressIsNotTheBusesIsNotMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, fake.NewNode(2), withBus(t, fake.OnBus(1, 2)...))
		r.expect("gpu_device_health", "uuid", values{"GPU-0": 0, "GPU-1": 0})
	})
}

func TestADriverThatHangsAsItStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		node.InitFunc = func() nvml.Return {
			time.Sleep(2 * device.StartDeadline)
			return nvml.SUCCESS
		}
		r := start(t, node, withBus(t, fake.OnBus(firstBus, 2)...))
		r.expect("gpu_device_health_problem", "gpu problem", values{"0 no_driver": 40, "1 no_driver": 40})

		time.Sleep(device.StartDeadline + 50*time.Millisecond)
		r.expect("gpu_device_health", "uuid", values{"GPU-0": 0, "GPU-1": 0})
	})
}

func TestWhyAGPUIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(3)
		r := start(t, node, withBus(t, fake.OnBus(firstBus, 3)...))
		node.GPUs[1].Hung.Store(true)
		node.GPUs[2].Lost.Store(true)
		time.Sleep(5050 * time.Millisecond)
		r.expect("gpu_device_health_problem", "uuid problem", values{"GPU-1 not_answering": 30, "GPU-2 lost": 40})

		node.GPUs[1].Hung.Store(false)
		node.GPUs[2].Lost.Store(false)
		time.Sleep(2 * time.Second)
		r.expect("gpu_device_health", "", values{"": 0})

		node.NoDriver.Store(true)
		time.Sleep(2 * time.Second)
		r.expect("gpu_device_health_problem", "problem", values{"no_driver": 3 * 40})
	})
}
