package meter_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/vectors"
)

// shutdownVariable makes the test binary a program that calls Shutdown. Its value names a meter to make first.
const shutdownVariable = "METER_TEST_SHUTDOWN"

func TestMain(m *testing.M) {
	if name, isChild := os.LookupEnv(shutdownVariable); isChild {
		_, _ = meter.New(name, meter.HostTime) // with no name, it makes no log
		if err := meter.Shutdown(); err != nil {
			panic(err)
		}
		return
	}

	dir, _ := os.MkdirTemp("", "meter")
	defer os.RemoveAll(dir)
	_ = os.Setenv("GPULOG_DIR", dir)
	_ = os.Setenv("GPULOG_POWERCAP", dir) // which has no counters
	m.Run()
}

func TestMisuse(t *testing.T) {
	check := func(what string, got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Errorf("%s gave %v, want %v", what, got, want)
		}
	}
	errorOf := func(_ any, err error) error { return err }
	m := testkit.Must(meter.New("m", meter.HostTime))(t)

	check("a stop before a start", m.Stop(), meter.ErrMisuse)
	check("a read before a start", errorOf(m.Read(meter.HostTime)), meter.ErrMisuse)
	check("an attribute before a start", m.SetAttribute("k", "v"), meter.ErrMisuse)
	check("a start", m.Start(t.Context()), nil)
	check("a second start", m.Start(t.Context()), meter.ErrMisuse)
	check("a key with an equals sign", m.SetAttribute("k=", "v"), meter.ErrInvalid)
	check("a stop", m.Stop(), nil)
	check("a read of another quantity", errorOf(m.Read(meter.DeviceTime)), meter.ErrNotMeasured)

	check("no name", errorOf(meter.New("", 0)), meter.ErrInvalid)
	check("an unknown quantity", errorOf(meter.New("m", meter.DRAMEnergy<<1)), meter.ErrInvalid)
	check("an absent counter", errorOf(meter.New("m", meter.CPUEnergy)), meter.ErrNoSensor)
}

func TestErrorsSayWhatTheLibrarysDo(t *testing.T) {
	for status, sentence := range vectors.Statuses(t) {
		testkit.Equal(t, "status "+strconv.Itoa(status), meter.Error(status).Error(), "meter: "+sentence)
	}
}

func TestAReadingIsTheTimeFromStartToStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := testkit.Must(meter.New("m", meter.HostTime))(t)
		for _, length := range []time.Duration{time.Millisecond, 0, time.Hour, 250 * time.Millisecond} {
			testkit.Check(t, m.Start(t.Context()))
			time.Sleep(length)
			testkit.Check(t, m.Stop())
			testkit.Equal(t, "seconds", testkit.Must(m.Read(meter.HostTime))(t), length.Seconds())
		}
	})
}

func TestAReadingAllocatesNothing(t *testing.T) {
	m := testkit.Must(meter.New("m", meter.HostTime))(t)
	ctx := t.Context()
	allocations := testing.AllocsPerRun(100, func() {
		m.SetStep(1)
		_ = m.Start(ctx)
		_ = m.Stop()
	})
	testkit.Equal(t, "allocations", allocations, 0)
}

func TestShutdownWithNoReadingIsACleanExit(t *testing.T) {
	for name, want := range map[string][]gpulog.Exit{"unused": {gpulog.Clean}, "": nil} {
		dir := t.TempDir()
		program := testkit.Must(os.Executable())(t)
		testkit.Output(t, testkit.Command([]string{"GPULOG_DIR=" + dir, shutdownVariable + "=" + name}, program))

		var got testkit.Records
		folder := testkit.Must(gpulog.OpenFolder(dir, nil))(t)
		folder.Drain(&got)
		testkit.Check(t, folder.Close())
		testkit.Equal(t, "exits", got.Exits, want)
	}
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
