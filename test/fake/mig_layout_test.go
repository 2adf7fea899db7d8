package fake

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestTheLayoutOfMIGInstances(t *testing.T) {
	fakesOnly(t)
	// Two compute instances, of one slice and of two, in one GPU instance.
	const script = "gpu0.mig=2 gpu0.mig0.slices=3 gpu0.mig0.compute_slices=1 gpu0.mig0.start=4 gpu0.mig0.profile_id=9 " +
		"gpu0.mig1.instance=1 gpu0.mig1.slices=3 gpu0.mig1.compute_slices=2 "
	type layout struct {
		script string
		place  []float64
	}
	each(t, map[string]layout{
		"with privilege": {script, []float64{4, 9}},
		"without":        {script + "nvmlDeviceGetGpuInstanceById=4", nil},
	}, func(t *testing.T, c layout) {
		file := filepath.Join(t.TempDir(), "node"+gpulog.Extension)
		e, _ := withDevices(t, c.script, "serve", "--no-drain", "--record", file)
		e.AwaitSum(t, "gpu_device_up", 1)
		profiles := e.Scrape(t).By("gpu_device_info", "mig_profile")
		testkit.Equal(t, "profiles", profiles, map[string]float64{"": 1, "1c.3g.30gb": 1, "2c.3g.30gb": 1})
		e.Stop(syscall.SIGINT)

		records := e2e.Read(t, file)
		monitor := records.Processes[0]
		recorded := map[[2]string]float64{}
		for _, r := range records.Readings {
			recorded[[2]string{monitor.UUID(r.Device), monitor.Name(r.Name)}] = r.Value
		}
		values := func(device string, names ...string) (found []float64) {
			for _, name := range names {
				if value, present := recorded[[2]string{device, name}]; present {
					found = append(found, value)
				}
			}
			return found
		}
		size := []string{"mig_slices", "mig_compute_slices"}
		testkit.Equal(t, "the GPU", values(uuid(0), size...), []float64{7})
		testkit.Equal(t, "the second instance", values("MIG-0-1", size...), []float64{3, 2})
		testkit.Equal(t, "its place", values("MIG-0-1", "mig_placement_start", "mig_profile_id"), c.place)
	})
}
