//go:build cgo && linux

package device

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func cpuTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// BenchmarkReal reads everything from GPU 0, and gathers it. It is skipped without a driver.
func BenchmarkReal(b *testing.B) {
	m := New(Options{Library: nvml.New(), Interval: time.Hour, Also: func(*Reading) bool { return true }, Host: pods.Host{Proc: "/proc"}})
	if !m.start() {
		b.Skip(m.Driver())
	}
	r := &reader{Monitor: m}
	m.store(r, testkit.Must(r.read(0))(b), nil)
	b.Run("reading", func(b *testing.B) {
		before := cpuTime()
		for b.Loop() {
			time.Sleep(110 * time.Millisecond) // GPM needs that long between samples
			testkit.Must(r.read(0))(b)
		}
		b.ReportMetric(float64(cpuTime()-before)/1e6/float64(b.N), "CPU-ms/op")
	})
	b.Run("gather", func(b *testing.B) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(Collector(m, nil))
		for b.Loop() {
			testkit.Must(registry.Gather())(b)
		}
	})
	b.Run("each", func(b *testing.B) { // TEMP
		for i, reading := range Readings {
			u := newUnit(m.lib, r.handle, func(x *Reading) bool { return x == reading })
			u.hasGPM, u.sampleTo = true, r.handle.GpmSampleGet
			before := cpuTime()
			for range 10 {
				u.read(&faults{})
			}
			if d := (cpuTime() - before) / 10; d > 700*time.Microsecond || reading.gpm == 1 {
				println("Benchmark", i, len(reading.fields), d.String(), fmt.Sprint(reading.DCGM, reading.Labels))
			}
		}
		b.SkipNow()
	})
}
