//go:build cgo && linux

package fake

import (
	"context"
	"net"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type kubelet struct {
	podresources.UnimplementedPodResourcesListerServer
	pods []*podresources.PodResources
}

func (k kubelet) List(
	context.Context, *podresources.ListPodResourcesRequest,
) (*podresources.ListPodResourcesResponse, error) {
	return &podresources.ListPodResourcesResponse{PodResources: k.pods}, nil
}

// Pod returns a pod in namespace "ns" whose container "main" holds some devices.
func Pod(name, resource string, ids ...string) *podresources.PodResources {
	return &podresources.PodResources{Name: name, Namespace: "ns", Containers: []*podresources.ContainerResources{
		{Name: "main", Devices: []*podresources.ContainerDevices{{ResourceName: resource, DeviceIds: ids}}},
	}}
}

// Kubelet serves pods over gRPC, and returns its socket.
func Kubelet(t testing.TB, pods ...*podresources.PodResources) string {
	socket := filepath.Join(testkit.MemoryDir(t), "kubelet.sock")
	listener := testkit.Must(net.Listen("unix", socket))(t)

	server := grpc.NewServer()
	podresources.RegisterPodResourcesListerServer(server, kubelet{pods: pods})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return socket
}
