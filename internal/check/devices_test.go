//go:build cgo && linux

package check

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestDriver(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fake.Node)
		want   string
	}{
		"all is well": {change: func(*fake.Node) {}, want: "ok 580.1, with 2 x NVIDIA H100"},
		"no driver":   {change: func(n *fake.Node) { n.NoDriver.Store(true) }, want: "absent no GPU (NVML: "},
		"a lost GPU":  {change: func(n *fake.Node) { n.GPUs[1].Lost.Store(true) }, want: "BROKEN GPU 1 is out of service"},
		"a hung GPU":  {change: func(n *fake.Node) { n.GPUs[1].Hung.Store(true) }, want: "BROKEN GPU 1 is out of service"},
		"a GPU that is not ours": {
			change: func(n *fake.Node) { n.GPUs[0].Denied.Store(true) }, want: "ok 580.1, with 1 x NVIDIA H100",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				node := fake.NewNode(2)
				c.change(node)
				ctx, stop := context.WithCancel(t.Context())
				got := checkDriver(ctx, Options{Backend: nvml.NewOver(node, nvml.Options{}), Interval: 5 * time.Second})
				testkit.Contains(t, got.state+" "+got.what, c.want)

				stop()
				node.GPUs[1].Hung.Store(false)
				time.Sleep(time.Minute) // for the monitor to end
			})
		})
	}
}
