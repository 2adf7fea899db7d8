//go:build cgo && linux

package fake

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Options say what [Monitor] serves besides the native metrics.
type Options struct {
	DCGM    bool   // dcgm-exporter's default fields
	Kubelet string // the socket of a [Kubelet]
}

// Monitor reads a node five times a second until the test ends. It returns its metrics once it has read each GPU.
func Monitor(t testing.TB, node *Node, o Options) prometheus.Gatherer {
	quiet := slog.New(slog.DiscardHandler)
	var set dcgm.Set
	if o.DCGM {
		set = testkit.Must(dcgm.Parse(strings.NewReader(dcgm.Defaults)))(t)
	}
	sources := map[string]pods.Source{}
	if o.Kubelet != "" {
		sources["kubelet"] = pods.Kubelet{Socket: o.Kubelet}.List
	}
	monitor := device.New(device.Options{
		Library: node, Interval: 200 * time.Millisecond, Also: set.Needs, Log: quiet, Host: pods.Host{Proc: "/proc"},
	})
	watcher := pods.Watch(t.Context(), sources, time.Second, quiet)
	registry := prometheus.NewRegistry()
	registry.MustRegister(device.Collector(monitor, watcher), dcgm.NewCollector(set, monitor, watcher, dcgm.Options{}))
	go monitor.Run(t.Context())
	<-monitor.Settled()
	return registry
}
