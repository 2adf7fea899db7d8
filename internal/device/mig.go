package device

import (
	"regexp"
	"slices"
)

// The readings that say how a GPU is divided under MIG. They have no metric. Each compute instance has them all, as
// far as the driver tells: the last two take privilege. Its GPU has the first, for all that can be given out.
const (
	MIGSlices         = "mig_slices"          // of its GPU instance
	MIGComputeSlices  = "mig_compute_slices"  // of the compute instance itself
	MIGPlacementStart = "mig_placement_start" // the first slice of memory that its GPU instance has
	MIGProfileID      = "mig_profile_id"      // the driver's number for its GPU instance's profile
)

// GPUInstances returns the first compute instance of each of a GPU's GPU instances. It has the readings of them all.
func (g *GPU) GPUInstances() []Part {
	var firsts []Part
	for _, instance := range g.Instances {
		if !slices.ContainsFunc(firsts, func(p Part) bool { return p.Instance == instance.Instance }) {
			firsts = append(firsts, instance)
		}
	}
	return firsts
}

// computeSlices matches the start of the profile of a compute instance that has only part of its GPU instance.
var computeSlices = regexp.MustCompile(`^\d+c\.`)

// GPUInstanceProfile returns the profile of an instance's GPU instance: 3g.20gb for 1c.3g.20gb.
func (p *Part) GPUInstanceProfile() string { return computeSlices.ReplaceAllString(p.Profile, "") }
