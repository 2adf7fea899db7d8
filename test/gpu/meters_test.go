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
	collector := testkit.NewCollector(t)
	r := e2e.Run(t, collector.Env, "--", built("meters"), "timed")
	keep(t, r, "meters")

	var hostSeconds, deviceSeconds float64
	scan(t, r.Stdout, &hostSeconds, &deviceSeconds)
	t.Logf("host %g s, device %g s", hostSeconds, deviceSeconds)
	testkit.Near(t, "device time", deviceSeconds, 0.010, 0.02)
	testkit.Equal(t, "readings", len(r.MeterReadings("kernel")), 5)

	lastSpin := slices.MaxFunc(collector.Named("spin"), func(a, b *tracepb.Span) int {
		return cmp.Compare(a.GetStartTimeUnixNano(), b.GetStartTimeUnixNano())
	})
	var ancestry []string
	for span := lastSpin; span != nil; span = collector.Span(span.GetParentSpanId()) {
		ancestry = append(ancestry, span.GetName())
		testkit.Equal(t, "trace", hex.EncodeToString(span.GetTraceId()), "0af7651916cd43dd8448eb211c80319c")
	}
	testkit.Equal(t, "a kernel and its parents", ancestry, []string{"spin", "kernel", "request"})
}

func TestEnergyEqualsIntegratedPower(t *testing.T) {
	smi := testkit.Start(t, nvidiaSMI("timestamp,power.draw.instant", "-lms", "50"))
	r := e2e.Run(t, nil, "--", built("meters"), "energy")
	smi.Stop(syscall.SIGINT)

	tooShort := r.MeterReadings("load")[0]
	testkit.Equal(t, "the short reading has energy", tooShort.Flags&gpulog.HasEnergy != 0, false)

	var joules float64
	scan(t, r.Stdout, &joules)
	steady := r.MeterReadings("load")[1]
	integrated := meanWatts(t, smi.Out.String(), steady) * time.Duration(steady.End-steady.Start).Seconds()
	t.Logf("%g J by the counter, %g J from the power", joules, integrated)
	testkit.Near(t, "joules", joules, integrated, 0.03)
}

// meanWatts averages nvidia-smi's lines of "time, watts" over a region.
func meanWatts(t *testing.T, lines string, region gpulog.Region) float64 {
	var sum, readings float64
	for line := range strings.Lines(lines) {
		stamp, watts, _ := strings.Cut(strings.TrimSpace(line), ", ")
		at, err := time.Parse("2006/01/02 15:04:05.000", stamp)
		if err != nil || at.UnixNano() < region.Start || at.UnixNano() > region.End {
			continue
		}
		sum += testkit.Must(strconv.ParseFloat(watts, 64))(t)
		readings++
	}
	t.Logf("%g readings of the power", readings)
	return sum / readings
}

func TestMetersLeaveCapturesAlone(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("meters"), "captured")
	testkit.Equal(t, "readings", len(r.MeterReadings("beside")), 501)
	testkit.Equal(t, "losses", r.Lost(), 0)
}

// The program checks each status itself.
func TestMeterOnADestroyedStream(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("meters"), "destroyed")
	testkit.Contains(t, r.Stdout, "reset")
}

// It runs alone, since it checks the length of a wait.
func TestOpenCL(t *testing.T) {
	e2e.CheckOpenCL(t, []string{"LD_PRELOAD=" + os.Getenv("OPENCL_LOADER")}, built("opencl"))
}

func TestOpenCLProgramsSeeNoChange(t *testing.T) {
	t.Parallel()
	e2e.CheckOpenCLIsUnchanged(t, []string{"LD_PRELOAD=" + os.Getenv("OPENCL_LOADER")}, built("opencl_observer"))
}
