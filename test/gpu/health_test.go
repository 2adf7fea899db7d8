//go:build gpu

package gpu

import (
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestTheRealGPUIsHealthyAndOnTheBus(t *testing.T) {
	testkit.Contains(t, testkit.Output(t, e2e.Command(t, nil, "check", "--health")), "healthy: ")

	address := strings.TrimSpace(testkit.Output(t, nvidiaSMI("pci.bus_id")))
	out, _ := e2e.Command(t, nil, "check", "--health", "--device.library=/no/such/library").Output()
	testkit.Contains(t, string(out), "no_driver", address)
}

// It needs the right to read /dev/kmsg, and a GPU on which nothing else crashes meanwhile.
func TestARealFaultCountsOnceFromBothSources(t *testing.T) {
	both := e2e.Start(t, nil, "serve", "--no-drain")
	eventsOnly := e2e.Start(t, nil, "serve", "--no-drain", "--device.kernel-log=")
	both.AwaitSum(t, "gpu_device_health", 0)
	eventsOnly.AwaitSum(t, "gpu_device_health", 0)
	if both.Sum(t, "gpu_exporter_kernel_log_up") == 0 {
		t.Skip("the kernel's log cannot be read")
	}

	for _, incident := range []string{"illegal", "assert_among_many", "misaligned", "illegal"} {
		if testkit.Command(nil, "python3", script("incidents.py"), incident).Run() == nil {
			t.Fatal(incident, "did not crash")
		}
	}
	time.Sleep(device.HoldXID + time.Second)

	counts := both.Scrape(t).By("gpu_device_xid_code_errors_total", "xid")
	t.Logf("%v\n%s", counts, both.Out.String())
	testkit.Equal(t, "illegal addresses", counts["31"], 2)
	testkit.Equal(t, "exceptions", counts["13"], 1)
	testkit.Equal(t, "by NVML alone", eventsOnly.Scrape(t).By("gpu_device_xid_code_errors_total", "xid"), counts)
	testkit.Equal(t, "lines that name the program", strings.Count(both.Out.String(), `from="incidents.py (pid`), 4)
	testkit.Equal(t, "health", both.Sum(t, "gpu_device_health"), 0)
}
