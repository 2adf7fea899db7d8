//go:build cgo && linux

package device_test

import (
	"flag"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const interval = 5 * time.Second // the default one

// GPM needs 100 ms between two samples. Energy takes longer to read after so short a pause than at the usual interval.
var pause = flag.Duration("pause", 110*time.Millisecond, "how long BenchmarkReal waits before each reading")

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// realReader returns a function that reads GPU 0 into records and a state. It skips the benchmark without a driver.
func realReader(b *testing.B, also func(string) bool, state *device.State) func() {
	session, err := nvml.New(nvml.Options{Interval: interval, Also: also, Host: pods.Host{Proc: "/proc"}}).Open()
	if err != nil {
		b.Skip(err)
	}
	b.Cleanup(session.Close)
	reader := session.Readers()[0]
	send := device.SendRounds(state)
	read := func() { send(testkit.Must(reader.Read(false, &device.Dropped{}))(b)) }
	read()
	return read
}

// allButInfoROM leaves out the two fields that check the whole InfoROM, which take 70 ms each.
func allButInfoROM(name string) bool { return !strings.Contains(name, "inforom_config") }

// BenchmarkReal gives the mean cost of a reading, and the highest. Every sixth reading also takes the slow rows.
func BenchmarkReal(b *testing.B) {
	for _, c := range []struct {
		name string
		also func(string) bool
	}{
		{"default", testkit.Must(dcgm.Load("", true))(b).Needs},
		{"all", allButInfoROM},
	} {
		b.Run(c.name, func(b *testing.B) {
			read := realReader(b, c.also, &device.State{})
			var total, highest time.Duration
			for b.Loop() {
				time.Sleep(*pause)
				before := cpuTime()
				read()
				cost := cpuTime() - before
				total += cost
				highest = max(highest, cost)
			}
			b.ReportMetric(total.Seconds()*1e3/float64(b.N), "CPU-ms/op")
			b.ReportMetric(highest.Seconds()*1e3, "highest-CPU-ms")
		})
	}

	b.Run("gather", func(b *testing.B) {
		state := &device.State{}
		realReader(b, nil, state)
		registry := prometheus.NewRegistry()
		registry.MustRegister(device.Collector(state))
		for b.Loop() {
			testkit.Must(registry.Gather())(b)
		}
	})
}
