package device

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// isDynamicMIG reports a claim on an instance that was made for it, and whose UUID Kubernetes does not know.
func isDynamicMIG(a pods.Allocation) bool {
	return a.Claim != nil && a.Claim.MIG.Parent != "" && a.Claim.MIG.UUID == ""
}

// resolveDynamicMIG returns the UUID of the instance that was made for a claim, or "". The instance's placement
// tells. Without that, its profile does, but only if no other instance and no other claim on the GPU has the same.
func resolveDynamicMIG(gpus []GPU, claim *pods.Claim, all []pods.Allocation) string {
	parent := slices.IndexFunc(gpus, func(g GPU) bool { return g.UUID == claim.MIG.Parent })
	if parent < 0 {
		return ""
	}

	var sameProfile []string
	for _, instance := range gpus[parent].GPUInstances() {
		same, known := samePlacement(&instance, claim)
		if same {
			return instance.UUID
		}
		if !known && instance.GPUInstanceProfile() == claim.MIG.Profile {
			sameProfile = append(sameProfile, instance.UUID)
		}
	}

	isRival := func(other pods.Allocation) bool {
		return other.Claim != nil && other.Claim.MIG == claim.MIG && other.Claim.Device != claim.Device
	}
	if len(sameProfile) != 1 || slices.ContainsFunc(all, isRival) {
		return ""
	}
	return sameProfile[0]
}

func samePlacement(instance *Part, claim *pods.Claim) (same, known bool) {
	claimedID, claimedStart, claimSays := claim.Placement()
	id, hasID := instance.Values[MIGProfileID]
	start, hasStart := instance.Values[MIGPlacementStart]
	if !claimSays || !hasID || !hasStart {
		return false, false
	}
	return int(id) == claimedID && int(start) == claimedStart, true
}
