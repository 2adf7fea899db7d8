package pods

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const draDriver = "gpu.nvidia.com"

// Claim says by which DRA claim a container has a device. Its text is fit for labels.
type Claim struct {
	Name, Namespace, Driver, Pool, Device string
	MIG                                   MIGDevice // zero for a whole GPU
}

// MIGDevice is what a ResourceSlice says of a MIG instance.
type MIGDevice struct {
	UUID    string // empty under dynamic MIG, where an instance is only made once it is claimed
	Parent  string // the UUID of its GPU
	Profile string
}

// migName matches the name of a MIG device, such as gpu-2-mig-1g24gb-19-0.
var migName = regexp.MustCompile(`^gpu-\d+-mig-.+-(\d{1,4})-(\d{1,4})$`)

// Placement returns the id of a MIG device's profile, and the slice of its GPU's memory at which it starts.
func (c *Claim) Placement() (profileID, start int, known bool) {
	groups := migName.FindStringSubmatch(c.Device)
	if groups == nil {
		return 0, 0, false
	}
	profileID, _ = strconv.Atoi(groups[1])
	start, _ = strconv.Atoi(groups[2])
	return profileID, start, true
}

// fromClaims returns the devices of a container's DRA claims. Only [Slices] can tell which GPUs they are.
func fromClaims(container *podresources.ContainerResources, user User) []Allocation {
	var all []Allocation
	for _, claim := range container.GetDynamicResources() {
		for _, resource := range claim.GetClaimResources() {
			for _, name := range deviceNames(resource) {
				all = append(all, Allocation{User: user, Claim: &Claim{
					Name:      text.Label(claim.GetClaimName()),
					Namespace: text.Label(claim.GetClaimNamespace()),
					Driver:    draDriver,
					Pool:      text.Label(resource.GetPoolName()),
					Device:    text.Label(name),
				}})
			}
		}
	}
	return all
}

// cdiPrefix starts the names that NVIDIA's driver gives to the container runtime, such as
// k8s.gpu.nvidia.com/device=gpu-0 and k8s.gpu.nvidia.com/claim=UID-gpu-0.
const cdiPrefix = "k8s." + draDriver + "/"

var deviceInCDIName = regexp.MustCompile(`[=-](gpu-\d.*)$`)

// deviceNames returns the names of NVIDIA's devices in a part of a claim. Older kubelets give only the runtime's names
// for them. Where not even those tell the device, it is there with no name, so that it counts as unmatched.
func deviceNames(resource *podresources.ClaimResource) []string {
	if resource.GetDriverName() == draDriver {
		return []string{resource.GetDeviceName()}
	}

	var names []string
	isNVIDIAs := false
	for _, cdi := range resource.GetCdiDevices() {
		if !strings.HasPrefix(cdi.GetName(), cdiPrefix) {
			continue
		}
		isNVIDIAs = true
		groups := deviceInCDIName.FindStringSubmatch(cdi.GetName())
		if groups != nil && !slices.Contains(names, groups[1]) {
			names = append(names, groups[1])
		}
	}
	if isNVIDIAs && len(names) == 0 {
		return []string{""}
	}
	return names
}
