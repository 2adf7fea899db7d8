//go:build gpu

package gpu

import (
	"cmp"
	"encoding/hex"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestMeterAroundAKnownSpin(t *testing.T) {
	c := testkit.NewCollector(t)
	r := e2e.Run(t, c.Env, "--", built("meters"), "timed")
	keep(t, r, "meters")
	var host, device float64
	scan(t, r.Stdout, &host, &device)
	t.Logf("host %g s, device %g s", host, device)
	testkit.Near(t, "device time", device, 0.010, 0.02)
	testkit.Equal(t, "readings", len(r.Readings("kernel")), 5)
	var chain []string
	last := slices.MaxFunc(c.Named("spin"), func(a, b *tracepb.Span) int { return cmp.Compare(a.GetStartTimeUnixNano(), b.GetStartTimeUnixNano()) })
	for s := last; s != nil; s = c.Span(s.GetParentSpanId()) {
		chain = append(chain, s.GetName())
		testkit.Equal(t, "trace", hex.EncodeToString(s.GetTraceId()), "0af7651916cd43dd8448eb211c80319c")
	}
	testkit.Equal(t, "a kernel's parents", chain, []string{"spin", "kernel", "request"})
}

func TestEnergyEqualsIntegratedPower(t *testing.T) {
	smi := testkit.Start(t, testkit.Command([]string{"TZ=UTC"}, "nvidia-smi", "--query-gpu=timestamp,power.draw.instant", "--format=csv,noheader,nounits", "-i", "0", "-lms", "50"))
	r := e2e.Run(t, nil, "--", built("meters"), "energy")
	smi.Stop(syscall.SIGINT)
	var joules, sum, n float64
	scan(t, r.Stdout, &joules)
	region := r.Readings("load")[1]
	for line := range strings.Lines(smi.Out.String()) {
		stamp, watts, _ := strings.Cut(strings.TrimSpace(line), ", ")
		if at, err := time.Parse("2006/01/02 15:04:05.000", stamp); err == nil && at.UnixNano() >= region.Start && at.UnixNano() <= region.End {
			sum, n = sum+testkit.Must(strconv.ParseFloat(watts, 64))(t), n+1
		}
	}
	integrated := sum / n * float64(region.End-region.Start) / 1e9
	t.Logf("%g J by the counter, %g J from %g samples of power", joules, integrated, n)
	testkit.Near(t, "joules", joules, integrated, 0.03)
	testkit.Equal(t, "the short reading has energy", r.Readings("load")[0].Flags&gpulog.HasEnergy != 0, false)
}

func TestMetersLeaveCapturesAlone(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("meters"), "captured")
	testkit.Equal(t, "readings and losses", []int{len(r.Readings("beside")), r.Lost()}, []int{501, 0})
}

func TestMeterOnADestroyedStream(t *testing.T) {
	t.Parallel()
	testkit.Contains(t, e2e.Run(t, nil, "--", built("meters"), "destroyed").Stdout, "reset")
}

func TestOpenCL(t *testing.T) {
	t.Parallel()
	e2e.CheckOpenCL(t, []string{"LD_PRELOAD=" + os.Getenv("OPENCL_LOADER")}, built("opencl"))
}
