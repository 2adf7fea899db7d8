//go:build cgo && linux

// Package fake stands in for hardware that the tests lack: a node of H100s behind go-nvml's mocks,
// and its kubelet.
package fake

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Node is NVML. Change its mocks before a monitor runs, and its atomics at any time.
type Node struct {
	*mock.Interface
	GPUs     []*GPU
	NoDriver atomic.Bool
	events   chan nvml.EventData
}

// GPU is one device.
type GPU struct {
	*mock.Device
	Lost atomic.Bool
	Hung atomic.Bool
	Busy atomic.Uint32
}

// unsupported makes every function of a mock that is not set answer NOT_SUPPORTED.
func unsupported[T any](m *T) *T {
	for _, f := range reflect.ValueOf(m).Elem().Fields() {
		if f.Kind() == reflect.Func && f.IsNil() {
			f.Set(reflect.MakeFunc(f.Type(), func([]reflect.Value) (out []reflect.Value) {
				for t := range f.Type().Outs() {
					if out = append(out, reflect.Zero(t)); t == reflect.TypeFor[nvml.Return]() {
						out[len(out)-1] = reflect.ValueOf(nvml.ERROR_NOT_SUPPORTED)
					}
				}
				return out
			}))
		}
	}
	return m
}

func gives[T any](v T) func() (T, nvml.Return) {
	return func() (T, nvml.Return) { return v, nvml.SUCCESS }
}

func memory(usedMiB, totalMiB uint64) func() (nvml.Memory_v2, nvml.Return) {
	return gives(nvml.Memory_v2{Total: totalMiB << 20, Used: usedMiB<<20 + 7, Free: (totalMiB-usedMiB)<<20 - 7})
}

// NewNode returns a node with n GPUs, called GPU-0 and so on, whose minor numbers run backwards.
func NewNode(n int) *Node {
	node := &Node{events: make(chan nvml.EventData, 16)}
	driver := func() nvml.Return {
		return map[bool]nvml.Return{true: nvml.ERROR_DRIVER_NOT_LOADED}[node.NoDriver.Load()]
	}
	node.Interface = unsupported(&mock.Interface{
		InitFunc: driver, SystemGetDriverVersionFunc: gives("580.1"), DeviceGetCountFunc: gives(n),
		ExtensionsFunc:             func() nvml.ExtendedInterface { return unsupported(&mock.ExtendedInterface{}) },
		DeviceGetHandleByIndexFunc: func(i int) (nvml.Device, nvml.Return) { return node.GPUs[i].Device, node.GPUs[i].state(driver) },
		GpmSampleAllocFunc:         gives[nvml.GpmSample](unsupported(&mock.GpmSample{})),
		GpmMetricsGetFunc: func(q *nvml.GpmMetricsGetType) nvml.Return {
			for i := range q.NumMetrics {
				q.Metrics[i].Value = 25
			}
			return nvml.SUCCESS
		},
		EventSetCreateFunc: gives[nvml.EventSet](unsupported(&mock.EventSet{WaitFunc: func(ms uint32) (nvml.EventData, nvml.Return) {
			select {
			case e := <-node.events:
				return e, nvml.SUCCESS
			case <-time.After(time.Duration(ms) * time.Millisecond):
				return nvml.EventData{}, nvml.ERROR_TIMEOUT
			}
		}})),
	})
	for i := range n {
		node.GPUs = append(node.GPUs, newGPU(i, n-1-i, driver))
	}
	return node
}

func (g *GPU) state(driver func() nvml.Return) nvml.Return {
	for g.Hung.Load() {
		time.Sleep(time.Second)
	}
	if g.Lost.Load() {
		return nvml.ERROR_GPU_IS_LOST
	}
	return driver()
}

func newGPU(index, minor int, driver func() nvml.Return) *GPU {
	g, began := &GPU{}, time.Now()
	g.Busy.Store(57)
	g.Device = unsupported(&mock.Device{
		GetUUIDFunc: gives(fmt.Sprint("GPU-", index)), GetNameFunc: gives("NVIDIA H100"), GetMinorNumberFunc: gives(minor),
		GetPciInfoFunc: gives(nvml.PciInfo{Bus: uint32(0x1a + index)}), GetMemoryInfo_v2Func: memory(1000, 81920),
		GetPowerUsageFunc: gives[uint32](123456), GetEnforcedPowerLimitFunc: gives[uint32](700000), GetPcieReplayCounterFunc: gives(2),
		GetCurrentClocksThrottleReasonsFunc: gives[uint64](nvml.ClocksEventReasonSwPowerCap),
		GpmQueryDeviceSupportFunc:           gives(nvml.GpmSupport{IsSupportedDevice: 1}),
		GpmSampleGetFunc:                    func(nvml.GpmSample) nvml.Return { return nvml.SUCCESS },
		GpmMigSampleGetFunc:                 func(int, nvml.GpmSample) nvml.Return { return nvml.SUCCESS },
		GetUtilizationRatesFunc:             func() (nvml.Utilization, nvml.Return) { return nvml.Utilization{Gpu: g.Busy.Load()}, g.state(driver) },
		GetTemperatureFunc:                  func(nvml.TemperatureSensors) (uint32, nvml.Return) { return 61, nvml.SUCCESS },
		GetTemperatureThresholdFunc:         func(nvml.TemperatureThresholds) (uint32, nvml.Return) { return 90, nvml.SUCCESS },
		GetClockInfoFunc:                    func(nvml.ClockType) (uint32, nvml.Return) { return 1980, nvml.SUCCESS },
		GetTotalEnergyConsumptionFunc:       func() (uint64, nvml.Return) { return uint64(time.Since(began).Milliseconds()) * 123, nvml.SUCCESS },
		GetFieldValuesFunc: func(fields []nvml.FieldValue) nvml.Return {
			for i := range fields {
				f := &fields[i]
				if f.ValueType = uint32(nvml.VALUE_TYPE_UNSIGNED_LONG_LONG); f.ScopeId != 0 { // NVLink: 1,000 KiB a second
					binary.NativeEndian.PutUint64(f.Value[:], uint64(time.Since(began).Milliseconds()))
				}
			}
			return nvml.SUCCESS
		},
	})
	return g
}

// Slice turns MIG on. Each compute instance, MIG-0 and so on, lies in the GPU instance given for it.
func (g *GPU) Slice(instances ...int) {
	g.GetMigModeFunc = func() (int, int, nvml.Return) { return nvml.DEVICE_MIG_ENABLE, 0, nvml.SUCCESS }
	g.GetMaxMigDeviceCountFunc = gives(7)
	g.GetUtilizationRatesFunc = func() (nvml.Utilization, nvml.Return) { return nvml.Utilization{}, nvml.ERROR_NOT_SUPPORTED }
	g.GetMigDeviceHandleByIndexFunc = func(i int) (nvml.Device, nvml.Return) {
		if i >= len(instances) {
			return nil, nvml.ERROR_NOT_FOUND
		}
		return unsupported(&mock.Device{
			GetUUIDFunc: gives(fmt.Sprint("MIG-", i)), GetNameFunc: gives("NVIDIA H100 MIG 2g.20gb"),
			GetGpuInstanceIdFunc: gives(instances[i]), GetMemoryInfo_v2Func: memory(100, 20480),
		}), nvml.SUCCESS
	}
}

// Run gives the GPU processes, each with 10 MiB and 20% of its time.
func (g *GPU) Run(pids ...uint32) {
	var infos []nvml.ProcessInfo
	var samples []nvml.ProcessUtilizationSample
	for _, pid := range pids {
		infos, samples = append(infos, nvml.ProcessInfo{Pid: pid, UsedGpuMemory: 10 << 20}), append(samples, nvml.ProcessUtilizationSample{Pid: pid, SmUtil: 20, TimeStamp: 1})
	}
	g.GetComputeRunningProcessesFunc = gives(infos)
	g.GetProcessUtilizationFunc = func(uint64) ([]nvml.ProcessUtilizationSample, nvml.Return) { return samples, nvml.SUCCESS }
}

// XID reports an error on a GPU.
func (n *Node) XID(gpu int, code uint64) {
	n.events <- nvml.EventData{Device: n.GPUs[gpu].Device, EventType: nvml.EventTypeXidCriticalError, EventData: code}
}

type kubelet struct {
	podresources.UnimplementedPodResourcesListerServer
	pods []*podresources.PodResources
}

func (k kubelet) List(context.Context, *podresources.ListPodResourcesRequest) (*podresources.ListPodResourcesResponse, error) {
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
	socket, server := filepath.Join(testkit.MemoryDir(t), "kubelet.sock"), grpc.NewServer()
	podresources.RegisterPodResourcesListerServer(server, kubelet{pods: pods})
	listener := testkit.Must(net.Listen("unix", socket))(t)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return socket
}
