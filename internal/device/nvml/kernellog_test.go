//go:build cgo && linux

package nvml_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// logged is long enough for the kernel's log to be read, and ends between two reads of the GPUs.
const logged = 650 * time.Millisecond

const onGPU1 = "NVRM: Xid (PCI:0000:1b:00): "

func startWithLog(t *testing.T, node *fake.Node) (*rig, fake.KernelLog) {
	log := fake.NewKernelLog(t)
	return start(t, node, fake.Options{KernelLog: log.Path, Host: host(t)}), log
}

func TestMessagesInTheKernelsLog(t *testing.T) {
	for name, c := range map[string]struct {
		messages []string
		events   []uint64
		counts   values // on GPU 1, by code
		problems values
		said     string
	}{
		"off the bus with no Xid": {
			messages: []string{"NVRM: GPU 0000:1b:00.0: GPU has fallen off the bus."},
			counts:   values{"79": 1}, problems: values{"xid_79": 40}, said: "fell off the bus; reboot the node",
		},
		"the same in three lines": {
			messages: []string{`NVRM: The NVIDIA GPU 0000:1b:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this system has` +
				`\x0aNVRM: fallen off the bus and is not responding to commands.`},
			counts: values{"79": 1}, problems: values{"xid_79": 40},
		},
		"the same with an Xid and an event": {
			messages: []string{
				onGPU1 + "79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
				"NVRM: GPU 0000:1b:00.0: GPU has fallen off the bus.",
			},
			events: []uint64{79}, counts: values{"79": 1}, problems: values{"xid_79": 40},
		},
		"an old driver's form": {
			messages: []string{"NVRM: Xid (0000:1B:00): 48, DBE"}, counts: values{"48": 1}, problems: values{"xid_48": 30},
		},
		"only NVML has it": {events: []uint64{48, 48}, counts: values{"48": 2}, problems: values{"xid_48": 30}},
		"an exception on several multiprocessors": {
			messages: []string{
				onGPU1 + "13, Graphics SM Warp Exception on (GPC 0, TPC 0, SM 0)",
				onGPU1 + "13, pid=5, name=gpu-exporter, Graphics SM Warp Exception on (GPC 3, TPC 7, SM 0): Misaligned Address",
				onGPU1 + "13, pid=5, name=gpu-exporter, Graphics Exception: ESR 0x53c730=0x50f000f",
				onGPU1 + "13, pid=77, name=solver, Graphics Exception: channel 0x0000000a, Class 0000cbc0",
			},
			events: []uint64{13}, counts: values{"13": 1}, said: `from="solver (pid 77)" evidence=kernel_log`,
		},
		"two programs at once": {
			messages: []string{onGPU1 + "31, pid=77, name=a, Ch 8", onGPU1 + "31, pid=78, name=b, Ch 9"},
			events:   []uint64{31, 31}, counts: values{"31": 2},
		},
		"a fatal error of NVLink 5": {
			messages: []string{onGPU1 + "149, NETIR Fatal XC0 i0 Link 3"},
			events:   []uint64{149}, counts: values{"149": 1}, problems: values{"xid_149": 30}, said: "NVLink had a fatal error",
		},
		"one that is not fatal": {
			messages: []string{onGPU1 + "145, pid=7, name=a Fatal b, RLW_REMAP Nonfatal XC0 i0 Link 3"},
			counts:   values{"145": 1}, said: "an NVLink had an error",
		},
		"one that the catalogue lacks": {
			messages: []string{onGPU1 + "999, new"}, counts: values{"999": 1}, problems: values{"xid_999": 10},
		},
		"a GPU that is not ours": {messages: []string{"NVRM: Xid (PCI:0001:1b:00): 48, DBE"}, said: "00000001:1B:00.0"},
		"a user's text in another message": {
			messages: []string{
				"a.out[7]: segfault at 0 in " + onGPU1 + "79, x",
				"audit: name=SXid (PCI:0000:c4:00.0): 1, Fatal, x",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				node := fake.NewNode(2)
				r, log := startWithLog(t, node)
				log.Print(c.messages...)
				for _, code := range c.events {
					node.XID(1, code)
				}
				time.Sleep(logged + device.HoldXID)

				r.expect("gpu_device_xid_code_errors_total", "gpu xid", onGPU("1", c.counts))
				r.expect("gpu_device_health_problem", "gpu problem", onGPU("1", c.problems))
				testkit.Contains(t, r.said.String(), c.said)
			})
		})
	}
}

func onGPU(gpu string, byLabel values) values {
	prefixed := values{}
	for label, value := range byLabel {
		prefixed[gpu+" "+label] = value
	}
	return prefixed
}

func TestAFaultCountsOnceWhicheverSourceIsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		r, log := startWithLog(t, node)
		message := func() { log.Print(onGPU1 + "119, Timeout") }
		event := func() { node.XID(1, 119) }
		for i, sources := range [][]func(){{message, event}, {event, message}, {message}, {message, event}} {
			for _, report := range sources {
				report()
				time.Sleep(20 * time.Second)
			}
			r.expect("gpu_device_xid_code_errors_total", "xid", values{"119": float64(i + 1)})
		}
	})
}

func TestASlowBurstOfMessagesIsOneFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, log := startWithLog(t, fake.NewNode(2))
		for range 30 {
			log.Print(onGPU1 + "13, Graphics SM Warp Exception on (GPC 0, TPC 0, SM 0)")
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(logged)
		r.expect("gpu_device_xid_code_errors_total", "xid", values{"13": 1})
	})
}

// NVML spins in a wait on an empty set of events.
func TestAGPUWithoutEventsIsNeverWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		node.GPUs[0].RegisterEventsFunc = func(uint64, nvml.EventSet) nvml.Return { return nvml.ERROR_NOT_SUPPORTED }
		start(t, node, fake.Options{})
		time.Sleep(time.Second)

		set, _ := node.EventSetCreate()
		calls := set.(*mock.EventSet).WaitCalls()
		testkit.Equal(t, "it asks", len(calls) > 0, true)
		for _, call := range calls {
			testkit.Equal(t, "the milliseconds of a wait", call.V, 0)
		}
	})
}

func TestTheCataloguesRemedies(t *testing.T) {
	for remedy, codes := range map[device.Remedy][]uint64{
		device.Healthy:    {13, 31, 38, 43, 45, 63, 92, 121, 145, 154},
		device.Inspect:    {1, 54, 61},
		device.RestartJob: {8, 32, 68, 94},
		device.Reset:      {46, 48, 62, 64, 74, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158},
		device.Reboot:     {79},
	} {
		for _, code := range codes {
			synctest.Test(t, func(t *testing.T) {
				node := fake.NewNode(2)
				r := start(t, node, fake.Options{})
				node.XID(1, code)
				synctest.Wait()
				testkit.Equal(t, fmt.Sprint("XID ", code), r.by("gpu_device_health", "gpu"), values{"0": 0, "1": float64(remedy)})
			})
		}
	}
}

func TestSwitchErrors(t *testing.T) {
	const onSwitch = "nvidia-nvswitch2: SXid (PCI:0000:c4:00.0): "
	synctest.Test(t, func(t *testing.T) {
		r, log := startWithLog(t, fake.NewNode(2))
		log.Print(onSwitch+"12028, Non-fatal, Link 7 egress", onSwitch+"12028, Severity 0 Engine instance 7")
		time.Sleep(logged)
		r.expect("gpu_switch_sxid_errors_total", "pci_bus_id sxid", values{"00000000:C4:00.0 12028": 1})
		r.expect("gpu_device_health", "", values{"": 0})
		testkit.Contains(t, r.said.String(), "level=WARN", "sxid=12028", "Non-fatal, Link 7 egress")

		log.Print(onSwitch + "20034, Fatal, Link 30 LTSSM Fault Up")
		time.Sleep(logged)
		r.expect("gpu_device_health_problem", "gpu problem", values{"0 sxid_20034": 30, "1 sxid_20034": 30})
		r.expect("gpu_device_xid_errors_total", "", values{"": 0})

		log.Print("gpu-exporter: reset all")
		time.Sleep(logged)
		r.expect("gpu_device_health", "", values{"": 0})
	})
}

func TestAnErrorThatNeedsAResetLastsUntilThereHasBeenOne(t *testing.T) {
	const action = onGPU1 + "154, GPU recovery action changed from "
	for message, stillUnhealthy := range map[string]values{
		"usb 1-1: new device": {"0": 30, "1": 30},
		"NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64": {"0": 0, "1": 0},
		"gpu-exporter: reset 0000:1b:00.0":                        {"0": 30, "1": 0},
		"gpu-exporter: reset 00000000:1A:00.0":                    {"0": 0, "1": 30},
		action + "0x1 (GPU Reset Required) to 0x0 (None)":         {"0": 30, "1": 0},
		action + "0x3 (Drain P2P) to 0x0 (None)":                  {"0": 30, "1": 30},
	} {
		synctest.Test(t, func(t *testing.T) {
			before, log := startWithLog(t, fake.NewNode(2))
			log.Print("NVRM: Xid (PCI:0000:1a:00): 119, Timeout", onGPU1+"74, NVLink")
			time.Sleep(logged)
			log.Print(message)
			time.Sleep(logged)
			testkit.Equal(t, message, before.by("gpu_device_health", "gpu"), stillUnhealthy)

			restarted := start(t, fake.NewNode(2), fake.Options{KernelLog: log.Path})
			testkit.Equal(t, message+", after a restart", restarted.by("gpu_device_health", "gpu"), stillUnhealthy)
			restarted.expect("gpu_device_xid_errors_total", "", values{"": 0})
		})
	}
}

func TestHowLongErrorsLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		var millijoules atomic.Uint64
		millijoules.Store(1e9)
		node.GPUs[1].GetTotalEnergyConsumptionFunc = func() (uint64, nvml.Return) { return millijoules.Load(), nvml.SUCCESS }
		node.GPUs[1].Run(10)
		log := fake.NewKernelLog(t)
		r := start(t, node, fake.Options{KernelLog: log.Path, Interval: time.Minute})

		log.Print(onGPU1+"94, pid=10, name=stays, Ch 8", onGPU1+"68, pid=11, name=ends, Ch 9")
		log.Print(onGPU1+"54, power", onGPU1+"48, DBE")
		node.XID(1, 94) // the same fault, with no process
		time.Sleep(9*time.Minute + logged)
		r.expect("gpu_device_health_problem", "problem", values{"xid_94": 20, "xid_68": 20, "xid_54": 10, "xid_48": 30})
		time.Sleep(2 * time.Minute)
		r.expect("gpu_device_health_problem", "problem", values{"xid_94": 20, "xid_54": 10, "xid_48": 30})
		time.Sleep(24 * time.Hour)
		r.expect("gpu_device_health_problem", "problem", values{"xid_94": 20, "xid_48": 30})

		millijoules.Store(1) // the driver has started afresh
		time.Sleep(time.Minute)
		r.expect("gpu_device_health_problem", "problem", values{})
	})
}

func TestAnInstancesXIDIsItsAlone(t *testing.T) {
	for _, fromLog := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			node := fake.NewNode(1)
			node.GPUs[0].Slice(1, 2, 2)
			replayed := &device.State{}
			log := fake.NewKernelLog(t)
			r := start(t, node, fake.Options{KernelLog: log.Path, Sink: replayed})
			if fromLog {
				log.Print("NVRM: Xid (PCI:0000:1a:00 GPU-I:02 GPU-CI:01): 94, pid=7, name=a, Contained")
			}
			node.InstanceXID(0, 2, 94)
			time.Sleep(logged)

			r.expect("gpu_device_xid_errors_total", "uuid", values{"GPU-0": 0, "MIG-0": 0, "MIG-1": 1, "MIG-2": 0})
			r.expect("DCGM_FI_DEV_XID_ERRORS", "GPU_I_ID", values{"1": 0, "2": 94})
			r.expect("DCGM_EXP_XID_ERRORS_TOTAL", "GPU_I_ID xid", values{"1 ": 0, "2 94": 1})
			r.expect("gpu_device_health_problem", "uuid problem", values{"MIG-1 xid_94": 20})
			r.expect("gpu_device_health", "uuid", values{"GPU-0": 20})
			testkit.Contains(t, r.said.String(), "xid=94 instance=2")
			testkit.Equal(t, "in the record", replayed.GPUs()[0].XIDs[0].UUID, "MIG-1")

			node.XID(0, 95)
			synctest.Wait()
			r.expect("DCGM_FI_DEV_XID_ERRORS", "GPU_I_ID", values{"1": 95, "2": 95})
			r.expect("gpu_device_xid_code_errors_total", "uuid xid", values{"MIG-1 94": 1, "GPU-0 95": 1})
		})
	}
}

func TestWithoutTheKernelsLogNVMLStillReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		r := start(t, node, fake.Options{KernelLog: filepath.Join(t.TempDir(), "absent")})
		node.XID(0, 48)
		synctest.Wait()
		r.expect("gpu_device_xid_errors_total", "", values{"": 1})
		r.expect("gpu_exporter_kernel_log_up", "", values{"": 0})
		testkit.Equal(t, "complaints", strings.Count(r.said.String(), "cannot be read"), 1)
	})
}
