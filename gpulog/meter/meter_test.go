package meter_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestMain(m *testing.M) {
	dir, _ := os.MkdirTemp("", "meter")
	defer func() { _ = os.RemoveAll(dir) }()
	_, _ = os.Setenv("GPULOG_DIR", dir), os.Setenv("GPULOG_POWERCAP", dir)
	m.Run()
}

func TestMisuse(t *testing.T) {
	m := testkit.Must(meter.New("m", meter.HostTime))(t)
	second := func(_ any, err error) error { return err }
	for i, c := range [][2]error{
		{m.Stop(), meter.ErrMisuse}, {second(m.Read(meter.HostTime)), meter.ErrMisuse}, {m.SetAttribute("k", "v"), meter.ErrMisuse},
		{m.Start(t.Context()), nil}, {m.Start(t.Context()), meter.ErrMisuse}, {m.SetAttribute("k=", "v"), meter.ErrInvalid}, {m.Stop(), nil},
		{second(m.Read(meter.DeviceTime)), meter.ErrNotMeasured}, {second(meter.New("", 0)), meter.ErrInvalid},
		{second(meter.New("m", meter.CPUEnergy)), meter.ErrNoSensor},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("call %d gave %v, want %v", i, c[0], c[1])
		}
	}
}

func TestAReadingAllocatesNothing(t *testing.T) {
	m, ctx := testkit.Must(meter.New("m", meter.HostTime))(t), t.Context()
	testkit.Equal(t, "allocations", testing.AllocsPerRun(100, func() { _, _ = m.Start(ctx), m.Stop() }), 0)
}

func Example() {
	m, err := meter.New("solve", meter.HostTime)
	if err != nil {
		panic(err)
	}
	_ = m.Start(context.Background())
	time.Sleep(time.Millisecond)
	_ = m.Stop()
	seconds, _ := m.Read(meter.HostTime)
	fmt.Println(seconds >= 0.001)
	// Output: true
}
