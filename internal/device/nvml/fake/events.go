//go:build cgo && linux

package fake

import "github.com/NVIDIA/go-nvml/pkg/nvml"

// InstanceXID reports an error in a GPU instance.
func (n *Node) InstanceXID(gpu int, instance uint32, code uint64) {
	n.events <- nvml.EventData{
		Device:        n.GPUs[gpu].Device,
		EventType:     nvml.EventTypeXidCriticalError,
		EventData:     code,
		GpuInstanceId: instance,
	}
}
