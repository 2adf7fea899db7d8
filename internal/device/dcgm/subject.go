package dcgm

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// subject is what DCGM has series for: a whole GPU, or a GPU instance with all of its compute instances.
type subject struct {
	gpu         *device.GPU
	part        *device.Part      // has the readings
	usage       []device.Usage    // of its processes
	allocations []pods.Allocation // its series are repeated for each
}

func newSubject(g *device.GPU, part *device.Part, byUUID map[string][]pods.Allocation, allShares bool) *subject {
	s := &subject{gpu: g, part: part}
	for _, member := range s.members() {
		s.usage = append(s.usage, member.Usage...)
		s.addAllocations(byUUID[member.UUID], allShares)
	}
	return s
}

func (s *subject) isInstance() bool { return s.part.UUID != s.gpu.UUID }

// members returns the devices that a scheduler can give out of a subject.
func (s *subject) members() []device.Part {
	if !s.isInstance() {
		return []device.Part{*s.part}
	}
	inAnother := func(p device.Part) bool { return p.Instance != s.part.Instance }
	return slices.DeleteFunc(slices.Clone(s.gpu.Instances), inAnother)
}

// addAllocations adds those of one device. Jobs and DRA claims all get series. Of the shares that a device plugin gave
// out, only the first does, unless all are asked for.
func (s *subject) addAllocations(held []pods.Allocation, allShares bool) {
	hasShare := false
	for _, a := range held {
		if isFromDevicePlugin(a) && !allShares {
			if hasShare {
				continue
			}
			hasShare = true
		}

		hasSameLabels := func(other pods.Allocation) bool {
			return other.User == a.User && (!allShares || shareOf(other) == shareOf(a))
		}
		if !slices.ContainsFunc(s.allocations, hasSameLabels) {
			s.allocations = append(s.allocations, a)
		}
	}
}

func isFromDevicePlugin(a pods.Allocation) bool { return a.Pod != "" && a.Claim == nil }

func shareOf(a pods.Allocation) string {
	_, share := device.CutShare(a.Device)
	return share
}

func (s *subject) hasPods() bool {
	return slices.ContainsFunc(s.allocations, func(a pods.Allocation) bool { return a.Pod != "" })
}

// belongsTo reports whether a pod is the only user that the subject was given to.
func (s *subject) belongsTo(pod pods.User) bool {
	isAnother := func(a pods.Allocation) bool { return a.Pod != pod.Pod || a.Namespace != pod.Namespace }
	return !slices.ContainsFunc(s.allocations, isAnother)
}
