//go:build cgo && linux

package pipeline

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestClockEventsGetEachReading(t *testing.T) {
	const count = "DCGM_EXP_CLOCK_EVENTS_COUNT"
	fields := testkit.Must(dcgm.Parse(strings.NewReader(count + ", gauge,\n")))(t)
	p := New(Options{}, slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	devices := p.WatchDevices(ctx, DeviceOptions{
		Backend:    nvml.NewOver(fake.NewNode(1), nvml.Options{Interval: fake.Interval, Also: fields.Needs}),
		Interval:   fake.Interval,
		DCGMFields: fields,
		DCGMLabels: dcgm.Options{ClockEvents: &dcgm.ClockEvents{Window: time.Hour}},
	})
	testkit.Eventually(t, "three readings at the power cap", func() bool {
		return totals.New(testkit.Must(p.Gather())(t)).By(count, "clock_event")["power_cap"] >= 3
	})

	stop()
	devices.Wait()
	testkit.Check(t, p.Close(FlushTime))
}
