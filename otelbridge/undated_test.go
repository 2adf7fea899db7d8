package otelbridge_test

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

func TestSpansWithNoDateAreMovedToThePresentTogether(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	r.process.MarkUndated()
	r.now = 1000
	work := r.kernels("first", 1, 0)
	r.now += 7 * ms
	work = append(work, r.kernels("second", 1, 0)...)

	before := time.Now().Add(-time.Second)
	r.tick(gpulog.Batch{Work: work})
	r.finish()

	first := r.Named("first")[0]
	second := r.Named("second")[0]
	start := time.Unix(0, int64(first.GetStartTimeUnixNano()))
	testkit.Equal(t, "it starts in the present", start.After(before) && start.Before(time.Now()), true)
	testkit.Equal(t, "its duration", duration(first), 5)
	testkit.Equal(t, "the gap", int64(second.GetStartTimeUnixNano()-first.GetStartTimeUnixNano()), 7*ms)
}

func TestSpansWithADateKeepIt(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	r.tick(gpulog.Batch{Work: r.kernels("first", 1, 0)})
	r.finish()

	testkit.Equal(t, "its start", int64(r.Named("first")[0].GetStartTimeUnixNano()), epoch)
}
