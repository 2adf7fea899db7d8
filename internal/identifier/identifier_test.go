package identifier_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/identifier"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestSnake(t *testing.T) {
	for name, want := range map[string]string{
		"ID":         "id",
		"DeviceTime": "device_time",
		"GPUEnergy":  "gpu_energy",
		"ParentID":   "parent_id",
		"Float16Sum": "float16_sum",
	} {
		testkit.Equal(t, name, identifier.Snake(name), want)
	}
}
