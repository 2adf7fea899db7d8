package device

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// idForms lists the ways, other than a UUID, in which a scheduler names a device. In each pattern the first
// group names the GPU, and the second, if it matches, one of its GPU instances.
var idForms = []struct {
	pattern *regexp.Regexp
	nameOf  func(*GPU) string
}{
	{ // by its device file, as GKE does
		pattern: regexp.MustCompile(`^nvidia(\d+)(?:/gi(\d+))?$`),
		nameOf:  func(g *GPU) string { return g.Facts[FactMinor] },
	},
	{ // MIG, before its instances had UUIDs of their own
		pattern: regexp.MustCompile(`^MIG-(GPU-[^/]+)/(\d+)/\d+$`),
		nameOf:  func(g *GPU) string { return g.UUID },
	},
	{ // a batch scheduler's prolog
		pattern: regexp.MustCompile(`^(\d+)(?:[.](\d+))?$`),
		nameOf:  func(g *GPU) string { return strconv.Itoa(g.Index) },
	},
}

// AssignAllocations returns the allocations of each GPU and instance by its UUID, and how many
// name no device that is known. A container that holds several shares of one GPU has an allocation for each.
func AssignAllocations(gpus []GPU, allocations []pods.Allocation) (byUUID map[string][]pods.Allocation, unmatched int) {
	byUUID = map[string][]pods.Allocation{}
	for _, a := range allocations {
		uuid := resolve(gpus, a.Device)
		if isDynamicMIG(a) {
			uuid = resolveDynamicMIG(gpus, a.Claim, allocations)
		}
		if uuid == "" {
			unmatched++
			continue
		}
		byUUID[uuid] = append(byUUID[uuid], a)
	}
	return byUUID, unmatched
}

// Assign is [AssignAllocations] with only the users, each once for a device.
func Assign(gpus []GPU, allocations []pods.Allocation) (users map[string][]pods.User, unmatched int) {
	byUUID, unmatched := AssignAllocations(gpus, allocations)
	users = map[string][]pods.User{}
	for uuid, held := range byUUID {
		for _, a := range held {
			if !slices.Contains(users[uuid], a.User) {
				users[uuid] = append(users[uuid], a.User)
			}
		}
	}
	return users, unmatched
}

// shareInID matches the end of the id of one share of a device, under time-slicing or MPS.
var shareInID = regexp.MustCompile(`(?:::|/vgpu)(.*)$`)

// CutShare splits a scheduler's id into the id of a device, and the number of a share of it or else "".
func CutShare(id string) (device, share string) {
	groups := shareInID.FindStringSubmatch(id)
	if groups == nil {
		return id, ""
	}
	return strings.TrimSuffix(id, groups[0]), groups[1]
}

// resolve returns the UUID of the device that a scheduler's id names, or "".
func resolve(gpus []GPU, id string) string {
	id, _ = CutShare(id)
	for i := range gpus {
		if uuid := gpus[i].resolve(id); uuid != "" {
			return uuid
		}
	}
	return ""
}

func (g *GPU) resolve(id string) string {
	if g.UUID == id || g.instanceWithUUID(id) != nil {
		return id
	}
	for _, form := range idForms {
		groups := form.pattern.FindStringSubmatch(id)
		if groups == nil || groups[1] != form.nameOf(g) {
			continue
		}
		if groups[2] == "" {
			return g.UUID
		}
		for _, p := range g.Instances {
			if strconv.Itoa(p.Instance) == groups[2] {
				return p.UUID
			}
		}
	}
	return ""
}
