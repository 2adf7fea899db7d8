//go:build cgo && linux

package cluster

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	plugin "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	nodeGPUs       = 16
	gpuResource    = "nvidia.com/gpu"
	visibleDevices = "NVIDIA_VISIBLE_DEVICES"
)

// gpuUUID returns the name that test/fake/machine/gpus.c gives a GPU.
func gpuUUID(index int) string {
	return fmt.Sprintf("GPU-face0102-0304-0506-0708-090a0b0c0d%02x", index)
}

// devicePlugin stands in for NVIDIA's, in its default mode: it names a container's GPUs in a variable.
type devicePlugin struct {
	plugin.UnimplementedDevicePluginServer
}

func (devicePlugin) GetDevicePluginOptions(context.Context, *plugin.Empty) (*plugin.DevicePluginOptions, error) {
	return &plugin.DevicePluginOptions{}, nil
}

func (devicePlugin) ListAndWatch(_ *plugin.Empty, stream plugin.DevicePlugin_ListAndWatchServer) error {
	list := &plugin.ListAndWatchResponse{}
	for index := range nodeGPUs {
		list.Devices = append(list.Devices, &plugin.Device{ID: gpuUUID(index), Health: plugin.Healthy})
	}
	if err := stream.Send(list); err != nil {
		return err
	}
	<-stream.Context().Done() // the kubelet takes the stream's end for the plugin's
	return nil
}

func (devicePlugin) Allocate(_ context.Context, request *plugin.AllocateRequest) (*plugin.AllocateResponse, error) {
	response := &plugin.AllocateResponse{}
	for _, container := range request.ContainerRequests {
		env := map[string]string{visibleDevices: strings.Join(container.DevicesIds, ",")}
		response.ContainerResponses = append(response.ContainerResponses, &plugin.ContainerAllocateResponse{Envs: env})
	}
	return response, nil
}

// startDevicePlugin needs a kubelet that has started, since that removes the sockets that it finds.
func (c *cluster) startDevicePlugin(t *testing.T) {
	const socket = "gpu.sock"

	listener := testkit.Must(net.Listen("unix", plugin.DevicePluginPath+socket))(t)
	server := grpc.NewServer()
	plugin.RegisterDevicePluginServer(server, devicePlugin{})
	go func() { _ = server.Serve(listener) }()

	plaintext := grpc.WithTransportCredentials(insecure.NewCredentials())
	kubelet := testkit.Must(grpc.NewClient("unix://"+plugin.KubeletSocket, plaintext))(t)
	defer kubelet.Close()
	request := &plugin.RegisterRequest{Version: plugin.Version, Endpoint: socket, ResourceName: gpuResource}
	c.await(t, "the kubelet to take the device plugin", func() error {
		_, err := plugin.NewRegistrationClient(kubelet).Register(t.Context(), request)
		return err
	})
}
