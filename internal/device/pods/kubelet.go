package pods

import (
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

// maxAnswer bounds an answer of the kubelet's or of the API server's, in bytes.
const maxAnswer = 16 << 20

// List is a [Source].
func (k Kubelet) List(ctx context.Context) ([]Allocation, error) {
	pods, err := k.pods(ctx)
	if err != nil {
		return nil, err
	}

	var plugged, claimed []Allocation
	for _, pod := range pods {
		for _, container := range pod.GetContainers() {
			user := User{
				Namespace: text.Label(pod.GetNamespace()),
				Pod:       text.Label(pod.GetName()),
				Container: text.Label(container.GetName()),
			}
			plugged = append(plugged, k.fromDevicePlugin(container, user)...)
			claimed = append(claimed, fromClaims(container, user)...)
		}
	}

	if len(claimed) > 0 && k.Slices != nil {
		err = k.Slices.resolve(ctx, claimed)
	}
	return append(plugged, claimed...), err
}

// pods connects anew each time, because a kubelet that restarts makes a new socket.
func (k Kubelet) pods(ctx context.Context) ([]*podresources.PodResources, error) {
	conn, err := grpc.NewClient("unix:"+k.Socket,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswer)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()

	list, err := podresources.NewPodResourcesListerClient(conn).List(ctx, &podresources.ListPodResourcesRequest{})
	return list.GetPodResources(), err
}

func (k Kubelet) fromDevicePlugin(container *podresources.ContainerResources, user User) []Allocation {
	var all []Allocation
	for _, devices := range container.GetDevices() {
		resource := devices.GetResourceName()
		if !isGPU(resource) && !slices.Contains(k.Resources, resource) {
			continue
		}
		for _, id := range devices.GetDeviceIds() {
			all = append(all, Allocation{Device: id, User: user})
		}
	}
	return all
}

// isGPU takes in the names of shared GPUs too, such as nvidia.com/gpu.shared.
func isGPU(resource string) bool {
	return strings.HasPrefix(resource, "nvidia.com/gpu") || strings.HasPrefix(resource, "nvidia.com/mig-")
}
