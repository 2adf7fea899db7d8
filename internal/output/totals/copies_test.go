package totals

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestCopiesOfAFileThatTellsNoMemoryAreNotCalledPinned(t *testing.T) {
	const labels = `{direction="host_to_device",workload="job"}`
	older := parse(t, "gpu_memcpy_bytes_total"+labels+" 5")
	newer := parse(t, "gpu_memcpy_bytes_total"+labels+" 30", "gpu_memcpy_pageable_bytes_total"+labels+" 10")

	testkit.Equal(t, "copies", Merge(older, newer).Copies(), []Copies{
		{Direction: "host_to_device", Memory: Pageable, Bytes: 10},
		{Direction: "host_to_device", Memory: Remaining, Bytes: 25},
	})
}
