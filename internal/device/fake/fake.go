//go:build cgo && linux

// Package fake has moved to internal/device/nvml/fake.
package fake

import "github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"

// MOVED: use internal/device/nvml/fake
var (
	NewNode = fake.NewNode
	Pod     = fake.Pod
	Kubelet = fake.Kubelet
)
