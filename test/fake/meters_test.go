package fake

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Values of enum gpulog_status.
const (
	statusOK          = 0
	statusNoSensor    = 3
	statusCUDAFailed  = 4
	statusTooShort    = 5
	statusNotMeasured = 6
	statusNoMemory    = 7
)

// Values of enum gpulog_quantity, as a scenario's argument.
const (
	deviceTime = "2"
	gpuEnergy  = "4"
)

// withAndWithoutLog has the environments of a process that has a log, and of one whose folder has no room for it.
var withAndWithoutLog = map[string][]string{"with a log": nil, "with no log": {"GPULOG_BUDGET=0"}}

func TestDeviceTime(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "device_time"}.run(t)
	r.undisturbed(t)
	lasted(t, "the program's reading", time.Duration(r.reports["nanoseconds"]), 8*time.Millisecond)

	ofStep := slices.DeleteFunc(r.MeterReadings("step"), func(g gpulog.Region) bool { return g.Step != 12 })
	reading := only(t, "step 12", ofStep)
	testkit.Equal(t, "the exported reading", reading.DeviceTime, r.reports["nanoseconds"])
	testkit.Equal(t, "the kernel's region", only(t, "spin", r.Kernels("spin")).Region, reading.ID)
}

func TestOnlyMetersWithNoDeviceTimeGetThatOfTheirKernels(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "nested_meters"}.run(t)
	spin := only(t, "spin", r.Kernels("spin"))
	testkit.Equal(t, "times", r.regionTimes(), map[string]int64{"outer": spin.Duration(), "inner": spin.Duration()})
}

func TestAnEndThatMayLoseAReadingIsUnclean(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "reading_under_way_at_the_end", env: []string{"GPULOG_TIMERS=off"}}.run(t)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Unclean})
}

func TestReadingsDoNotRunOut(t *testing.T) {
	each(t, withAndWithoutLog, func(t *testing.T, env []string) {
		r := scenario{program: metered, name: "many_readings", env: append(env, "GPULOG_TIMERS=off")}.run(t)
		testkit.Equal(t, "reports", r.reports, reports{"readings": 20000})
	})
}

func TestGPUEnergy(t *testing.T) {
	each(t, withAndWithoutLog, func(t *testing.T, env []string) {
		r := scenario{program: metered, name: "gpu_energy", env: env}.run(t)
		testkit.Equal(t, "a short reading", r.reports["short reading"], statusTooShort)

		joules := float64(r.reports["millijoules"]) / 1000
		if *onGPU {
			testkit.Equal(t, fmt.Sprintf("%g J in 1.2 s is possible", joules), joules > 10 && joules < 3000, true)
		} else {
			testkit.Equal(t, "joules", joules, 360)
		}

		if env == nil {
			noEnergy := func(g gpulog.Region) bool { return g.Flags&gpulog.HasEnergy == 0 }
			measured := slices.DeleteFunc(r.MeterReadings("step"), noEnergy)
			testkit.Near(t, "exported joules", only(t, "readings of energy", measured).Energy[0], joules, 1e-9)
		}
	})
}

func TestMetersSayWhyTheyHaveNoReading(t *testing.T) {
	type meterCase struct {
		scenario
		scripted bool // the scenario scripts the fakes itself
		want     reports
	}
	failing := func(quantity, script string, status int64) meterCase {
		s := scenario{name: "reading_with_failure", args: []string{quantity, script}}
		return meterCase{scenario: s, scripted: true, want: reports{"status": status}}
	}
	destroyedStream := reports{"stop": statusCUDAFailed, "start": statusCUDAFailed}

	each(t, map[string]meterCase{
		"no event":           failing(deviceTime, "cuEventCreate=2", statusCUDAFailed),
		"no second event":    failing(deviceTime, "cuEventCreate=2@1", statusCUDAFailed),
		"start not recorded": failing(deviceTime, "cuEventRecord=700", statusCUDAFailed),
		"stop not recorded":  failing(deviceTime, "cuEventRecord=700@1", statusCUDAFailed),
		"no elapsed time":    failing(deviceTime, "cuEventElapsedTime=700", statusCUDAFailed),
		"stream's context":   failing(deviceTime, "cuStreamGetCtx=201", statusCUDAFailed),
		"capture status":     failing(deviceTime, "cuStreamIsCapturing=700", statusCUDAFailed),
		"implicit capture":   failing(deviceTime, "cuStreamIsCapturing=906", statusNotMeasured),
		"no NVML":            failing(gpuEnergy, "nvmlInit_v2=9", statusNoSensor),
		"no permission":      failing(gpuEnergy, "gpu0.forbidden=1", statusNoSensor),
		"no counter":         failing(gpuEnergy, "nvmlDeviceGetTotalEnergyConsumption=3", statusNoSensor),
		"counter fails later": {
			scenario: scenario{name: "energy_counter_fails_midway"}, scripted: true,
			want: reports{"energy": statusNoSensor},
		},
		"too many under way": {
			scenario: scenario{name: "readings_behind_long_kernel"}, scripted: true,
			want: reports{"device time": statusNoMemory, "host time": statusOK},
		},
		"capture": {
			scenario: scenario{name: "meter_during_capture"},
			want:     reports{"inside": statusNotMeasured, "before": statusOK, "capture": 0},
		},
		"destroyed stream": {scenario: scenario{name: "meter_on_destroyed_stream"}, want: destroyedStream},
		"unmapped stream": {
			scenario: scenario{name: "meter_on_destroyed_stream", script: "driver.unmap_streams=1"},
			want:     destroyedStream,
		},
		"destroyed context": {
			scenario: scenario{name: "meter_in_destroyed_context"},
			want:     reports{"stop": statusCUDAFailed, "read": statusCUDAFailed, "in the next context": statusOK},
		},
	}, func(t *testing.T, c meterCase) {
		if c.scripted {
			fakesOnly(t)
		}
		c.program = metered
		testkit.Equal(t, "reports", c.run(t).reports, c.want)
	})
}

func TestMeterStartsCUDAItself(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "meter_on_default_stream"}.run(t)
	testkit.Equal(t, "reports", r.reports, reports{"with no context": statusOK, "after a reset": statusOK})
	testkit.Equal(t, "readings", len(r.MeterReadings("step")), 2)
	r.undisturbed(t)
}

func TestRunningMetersCanBeDestroyed(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "running_meters_destroyed"}.run(t)
	const both = gpulog.HasHostTime | gpulog.HasDeviceTime
	testkit.Equal(t, "flags on its own thread", only(t, "here", r.MeterReadings("here")).Flags, both)
	testkit.Equal(t, "lost on another thread", r.Lost(gpulog.Tracer), 1)
}
