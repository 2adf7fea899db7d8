//go:build cgo && linux

package device

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

var (
	gkeID    = regexp.MustCompile(`^nvidia(\d+)(?:/gi(\d+))?(?:/vgpu\d+)?$`)
	oldMIGID = regexp.MustCompile(`^MIG-(GPU-[^/]+)/(\d+)/\d+$`)
	indexID  = regexp.MustCompile(`^(\d+)(?:[.](\d+))?$`)
)

// Assign returns the users of each GPU and MIG instance by its UUID, and how many allocations
// name no device that is known.
func Assign(gpus []GPU, allocations []pods.Allocation) (users map[string][]pods.User, unmatched int) {
	users = map[string][]pods.User{}
	for _, a := range allocations {
		uuid := resolve(gpus, a.Device)
		if uuid == "" {
			unmatched++
		} else if !slices.Contains(users[uuid], a.User) { // a container may hold several shares of one GPU
			users[uuid] = append(users[uuid], a.User)
		}
	}
	return users, unmatched
}

func resolve(gpus []GPU, id string) string {
	id, _, _ = strings.Cut(id, "::") // a share under time-slicing or MPS
	for _, g := range gpus {
		if g.UUID == id || slices.ContainsFunc(g.Instances, func(p Part) bool { return p.UUID == id }) {
			return id
		}
		for form, own := range map[*regexp.Regexp]string{gkeID: g.Texts["DEV_MINOR_NUMBER"], oldMIGID: g.UUID, indexID: strconv.Itoa(g.Index)} {
			m := form.FindStringSubmatch(id)
			if m == nil || m[1] != own {
				continue
			}
			if m[2] == "" {
				return g.UUID
			}
			if i := slices.IndexFunc(g.Instances, func(p Part) bool { return strconv.Itoa(p.Instance) == m[2] }); i >= 0 {
				return g.Instances[i].UUID
			}
		}
	}
	return ""
}
