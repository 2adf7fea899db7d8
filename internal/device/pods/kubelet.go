package pods

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Kubelet lists allocations through the kubelet's pod-resources socket.
type Kubelet struct {
	Socket    string
	Resources []string // besides nvidia.com/gpu and nvidia.com/mig-*
	Slices    *Slices  // names the devices of DRA claims; nil leaves them unmatched
}

const draDriver = "gpu.nvidia.com"

// List is a [Source]. It connects anew each time, because a kubelet that restarts makes a new socket.
func (k Kubelet) List(ctx context.Context) (all []Allocation, err error) {
	conn, err := grpc.NewClient("unix:"+k.Socket, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(16<<20)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	list, err := podresources.NewPodResourcesListerClient(conn).List(ctx, &podresources.ListPodResourcesRequest{})
	var claimed []int
	for _, pod := range list.GetPodResources() {
		for _, container := range pod.GetContainers() {
			user := User{Namespace: text.Label(pod.GetNamespace()), Pod: text.Label(pod.GetName()), Container: text.Label(container.GetName())}
			for _, devices := range container.GetDevices() {
				if name := devices.GetResourceName(); isGPU(name) || slices.Contains(k.Resources, name) {
					for _, id := range devices.GetDeviceIds() {
						all = append(all, Allocation{id, user})
					}
				}
			}
			for _, claim := range container.GetDynamicResources() {
				for _, r := range claim.GetClaimResources() {
					if r.GetDriverName() == draDriver {
						claimed, all = append(claimed, len(all)), append(all, Allocation{r.GetPoolName() + "/" + r.GetDeviceName(), user})
					}
				}
			}
		}
	}
	if len(claimed) == 0 || k.Slices == nil {
		return all, err
	}
	uuids, err := k.Slices.uuids(ctx)
	for _, i := range claimed {
		all[i].Device = cmp.Or(uuids[all[i].Device], all[i].Device)
	}
	return all, err
}

// isGPU takes in the names of shared GPUs too, such as nvidia.com/gpu.shared.
func isGPU(resource string) bool {
	return strings.HasPrefix(resource, "nvidia.com/gpu") || strings.HasPrefix(resource, "nvidia.com/mig-")
}
