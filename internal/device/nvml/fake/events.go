//go:build cgo && linux

package fake

import (
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// XID reports an error of a whole GPU.
func (n *Node) XID(gpu int, code uint64) { n.InstanceXID(gpu, math.MaxUint32, code) }

// InstanceXID reports an error in a GPU instance.
func (n *Node) InstanceXID(gpu int, instance uint32, code uint64) {
	n.events <- nvml.EventData{
		Device:        n.GPUs[gpu].Device,
		EventType:     nvml.EventTypeXidCriticalError,
		EventData:     code,
		GpuInstanceId: instance,
	}
}
