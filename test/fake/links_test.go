package fake

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestLinkErrorsCoverEveryLink(t *testing.T) {
	t.Parallel()
	e := expectFields(t, "gpu0.echo=1 gpu0.links=4 gpu0.links_down=1 gpu0.links_asleep=1", map[string]float64{
		"DCGM_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_L3": 103,
		"DCGM_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_L4": absent,
	})
	metrics := e.Scrape(t)
	testkit.Equal(t, "links", metrics.By("gpu_device_nvlink_links", "state"), map[string]float64{"up": 3, "down": 1})
	const linkNumbers = 0 + 1 + 2 + 3
	testkit.Equal(t, "errors", metrics.By("gpu_device_nvlink_errors_total", "type"), map[string]float64{
		"replay": 400 + linkNumbers, "recovery": 800 + linkNumbers,
		"crc_flit": 1200 + linkNumbers, "crc_data": 1600 + linkNumbers,

		// Blackwell's, each from its field with the scope of all links.
		"malformed_packet": 20699, "buffer_overrun": 20799, "receive": 20899, "receive_remote": 20999,
		"receive_header": 21099, "integrity": 21199, "transmit_discard": 21299,
		"recovery_succeeded": 21399, "recovery_failed": 21499, "effective": 21999, "symbol": 22199,
	})
}

func TestTheFabric(t *testing.T) {
	type fabric struct {
		script                             string
		state, failed, health              float64
		dcgmStatus, dcgmError, dcgmSummary float64
	}
	const completed = "gpu0.fabric_state=3 "
	each(t, map[string]fabric{
		"none":              {"", absent, absent, absent, 0, absent, absent},
		"registering":       {"gpu0.fabric_state=2 gpu0.fabric_status=999", 2, 0, absent, 2, absent, absent},
		"timed out":         {completed + "gpu0.fabric_status=10", 3, 1, absent, 4, -11, absent},
		"with a summary":    {completed + "gpu0.fabric_summary=2 gpu0.fabric_mask=426", 3, 0, 2, 3, 0, 2},
		"all flags false":   {completed + "gpu0.fabric_mask=426", 3, 0, 1, 3, 0, absent},
		"less bandwidth":    {completed + "gpu0.fabric_mask=425", 3, 0, 3, 3, 0, absent},
		"a route unhealthy": {completed + "gpu0.fabric_mask=410", 3, 0, 2, 3, 0, absent},
		"no partition":      {completed + "gpu0.fabric_mask=1194", 3, 0, 2, 3, 0, absent},
	}, func(t *testing.T, c fabric) {
		e := expectFields(t, c.script, map[string]float64{
			"DCGM_FI_DEV_FABRIC_MANAGER_STATUS":     c.dcgmStatus,
			"DCGM_FI_DEV_FABRIC_MANAGER_ERROR_CODE": c.dcgmError,
			"DCGM_FI_DEV_FABRIC_HEALTH_SUMMARY":     c.dcgmSummary,
		})
		expectSums(t, e, map[string]float64{
			"gpu_device_fabric_state": c.state, "gpu_device_fabric_error": c.failed, "gpu_device_fabric_health": c.health,
		})
	})
}

func TestAGPUThatJoinsItsFabricLateGetsItsLabel(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	const cluster = "DCGM_FI_DEV_FABRIC_CLUSTER_UUID"
	file := testkit.File(t, "counters.csv", "DCGM_FI_DEV_GPU_TEMP, gauge,\n"+cluster+", label,\n")
	e, change := withDevices(t, "gpu0.fabric_state=2", "serve", "--no-drain", "-f", file)
	e.AwaitSum(t, "gpu_device_fabric_state", 2)
	change("gpu0.fabric_state=3 gpu0.fabric_clique=171")
	testkit.Eventually(t, "the label", func() bool {
		return e.Scrape(t).By("DCGM_FI_DEV_GPU_TEMP", cluster)["abababab-abab-abab-abab-abababababab"] == 40
	})
	testkit.Equal(t, "series", len(e.Scrape(t).By("DCGM_FI_DEV_GPU_TEMP", cluster)), 1)
}
