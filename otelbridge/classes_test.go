package otelbridge_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

func TestAKernelsSpanHasItsClass(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	r.tick(gpulog.Batch{Work: r.kernels("flash_fwd_kernel", 1, 0)})
	r.finish()

	class := testkit.Attribute(r.Named("flash_fwd_kernel")[0].GetAttributes(), "gpu.kernel.class")
	testkit.Equal(t, "its class", class.GetStringValue(), "attention")
}
