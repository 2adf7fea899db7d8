//go:build cgo && linux

// Package fake stands in for hardware that the tests lack: a node of H100s behind go-nvml's mocks,
// and its kubelet.
package fake

import (
	"reflect"
	"sync/atomic"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
)

// Node is NVML. Change its mocks before a monitor runs, and its atomics at any time.
type Node struct {
	*mock.Interface
	GPUs     []*GPU
	Driver   string // its version; set it before a monitor runs
	NoDriver atomic.Bool

	events chan nvml.EventData
}

// NewNode returns a node with n GPUs, called GPU-0 and so on, whose minor numbers run backwards.
func NewNode(n int) *Node {
	node := &Node{Driver: "580.1", events: make(chan nvml.EventData, 16)}
	for index := range n {
		node.GPUs = append(node.GPUs, newGPU(node, index, n-1-index))
	}
	symbols := &mock.ExtendedInterface{LookupSymbolFunc: lookUp}
	node.Interface = orUnsupported(&mock.Interface{
		InitFunc:                   node.result,
		SystemGetDriverVersionFunc: func() (string, nvml.Return) { return node.Driver, nvml.SUCCESS },
		ExtensionsFunc:             func() nvml.ExtendedInterface { return symbols },
		DeviceGetCountFunc:         gives(n),
		DeviceGetHandleByIndexFunc: func(i int) (nvml.Device, nvml.Return) { return node.GPUs[i].open() },
		GpmSampleAllocFunc:         gives[nvml.GpmSample](orUnsupported(&mock.GpmSample{})),
		GpmMetricsGetFunc:          gpmMetrics,
		EventSetCreateFunc:         gives[nvml.EventSet](orUnsupported(&mock.EventSet{WaitFunc: node.awaitEvent})),
	})
	return node
}

func (n *Node) result() nvml.Return {
	if n.NoDriver.Load() {
		return nvml.ERROR_DRIVER_NOT_LOADED
	}
	return nvml.SUCCESS
}

func (n *Node) awaitEvent(milliseconds uint32) (nvml.EventData, nvml.Return) {
	select {
	case event := <-n.events:
		return event, nvml.SUCCESS
	case <-time.After(time.Duration(milliseconds) * time.Millisecond):
		return nvml.EventData{}, nvml.ERROR_TIMEOUT
	}
}

// lookUp finds every function but one, whose result go-nvml gives in a type that no mock can fill.
func lookUp(function string) error {
	if function == "nvmlDeviceGetGpuFabricInfoV" {
		return nvml.ERROR_FUNCTION_NOT_FOUND
	}
	return nil
}

// gpmMetrics gives 25 for each metric: percent, or MiB a second.
func gpmMetrics(query *nvml.GpmMetricsGetType) nvml.Return {
	for i := range query.NumMetrics {
		query.Metrics[i].Value = 25
	}
	return nvml.SUCCESS
}

func gives[T any](value T) func() (T, nvml.Return) {
	return func() (T, nvml.Return) { return value, nvml.SUCCESS }
}

func givesForAny[A, T any](value T) func(A) (T, nvml.Return) {
	return func(A) (T, nvml.Return) { return value, nvml.SUCCESS }
}

// orUnsupported makes every function of a mock that is not set answer NOT_SUPPORTED.
func orUnsupported[T any](m *T) *T {
	for _, field := range reflect.ValueOf(m).Elem().Fields() {
		if field.Kind() == reflect.Func && field.IsNil() {
			field.Set(unsupportedFunc(field.Type()))
		}
	}
	return m
}

func unsupportedFunc(signature reflect.Type) reflect.Value {
	return reflect.MakeFunc(signature, func([]reflect.Value) []reflect.Value {
		var results []reflect.Value
		for result := range signature.Outs() {
			if result == reflect.TypeFor[nvml.Return]() {
				results = append(results, reflect.ValueOf(nvml.ERROR_NOT_SUPPORTED))
			} else {
				results = append(results, reflect.Zero(result))
			}
		}
		return results
	})
}
