package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// driverTimeout is generous, because a driver without persistence mode starts each GPU when it is first opened.
const driverTimeout = 5 * device.Deadline

var notInBuild = absent("not in this build", "build on Linux with CGO_ENABLED=1")

func checkDriver(ctx context.Context, o Options) finding {
	if o.Backend == nil {
		return notInBuild
	}
	monitor := device.NewMonitor(device.Options{Backend: o.Backend, Interval: o.Interval})
	state := &device.State{}
	go monitor.Run(ctx, state)
	select {
	case <-monitor.Settled():
	case <-time.After(driverTimeout):
	}

	gpus := state.GPUs()
	if err := monitor.DriverError(); err != nil || len(gpus) == 0 {
		return absent(fmt.Sprintf("no GPU (NVML: %v)", cmp.Or(err, errors.New("no devices"))),
			"install the NVIDIA driver; in a container, use the nvidia runtime with NVIDIA_VISIBLE_DEVICES=all")
	}
	for _, g := range gpus {
		if !g.Up() {
			return broken(fmt.Sprintf("GPU %d does not answer", g.Index), "look for XIDs in dmesg, and reset it or reboot")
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
