package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

var notInBuild = absent("not in this build", "build on Linux with CGO_ENABLED=1")

// readOnce returns when each GPU has been read, or has had its time. The monitor goes on until ctx ends.
func readOnce(ctx context.Context, o Options) (*device.Monitor, *device.State) {
	monitor := device.NewMonitor(device.Options{Backend: o.Backend, Interval: o.Interval})
	state := &device.State{}
	go monitor.Run(ctx, state)
	<-monitor.Settled()
	return monitor, state
}

func checkDriver(ctx context.Context, o Options) finding {
	if o.Backend == nil {
		return notInBuild
	}
	monitor, state := readOnce(ctx, o)
	gpus := state.GPUs()

	const install = "install the NVIDIA driver; in a container, use the nvidia runtime with NVIDIA_VISIBLE_DEVICES=all"
	err := monitor.DriverError()
	switch {
	case len(gpus) == 0:
		return absent(fmt.Sprintf("no GPU (NVML: %v)", cmp.Or(err, errors.New("no devices"))), install)
	case err != nil:
		return broken(fmt.Sprintf("GPU 0 is on the PCI bus, but has no driver (NVML: %v)", err), install)
	}
	for _, g := range gpus {
		if g.OutOfService() {
			return broken(fmt.Sprintf("GPU %d is out of service", g.Index), "see what `gpu-exporter check --health` says")
		}
	}
	facts := gpus[0].Facts
	return found(fmt.Sprintf("%s, with %d x %s", facts[device.FactDriver], len(gpus), facts[device.FactName]))
}

func checkKubelet(ctx context.Context, o Options) finding {
	if o.Backend == nil {
		return notInBuild
	}
	_, err := os.Stat(o.Kubelet.Socket)
	if errors.Is(err, os.ErrNotExist) && !o.NeedsKubelet {
		return absent("no socket at "+o.Kubelet.Socket,
			"on a Kubernetes node, mount its folder and pass -k to see which pod has which GPU")
	}

	allocations, err := o.Kubelet.List(ctx)
	if err != nil {
		return broken(err.Error(), "mount the socket's folder, and run as uid 0")
	}
	return found(fmt.Sprintf("%d GPU allocations", len(allocations)))
}
