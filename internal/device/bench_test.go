//go:build cgo && linux

package device_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// gpmPause is how long GPM needs between two samples.
const gpmPause = 110 * time.Millisecond

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkReal reads everything from GPU 0 into records and a state, and gathers it. It is skipped without a driver.
func BenchmarkReal(b *testing.B) {
	session, err := nvml.New(nvml.Options{
		Interval:  time.Hour,
		Also:      func(string) bool { return true },
		Host:      pods.Host{Proc: "/proc"},
		KernelLog: os.DevNull, // so that no goroutine waits for NVML's events, which is no part of a reading
	}).Open()
	if err != nil {
		b.Skip(err)
	}
	reader := session.Readers()[0]
	state := &device.State{}
	send := device.SendRounds(state)
	read := func(b *testing.B) { send(testkit.Must(reader.Read(false, &device.Dropped{}))(b)) }
	read(b)

	b.Run("reading", func(b *testing.B) {
		before := cpuTime()
		for b.Loop() {
			time.Sleep(gpmPause)
			read(b)
		}
		b.ReportMetric(float64(cpuTime()-before)/1e6/float64(b.N), "CPU-ms/op")
	})
	b.Run("gather", func(b *testing.B) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(device.Collector(state))
		for b.Loop() {
			testkit.Must(registry.Gather())(b)
		}
	})
}
