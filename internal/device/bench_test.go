//go:build cgo && linux

package device

import (
	"syscall"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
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
}
