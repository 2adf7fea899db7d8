package device

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type sums = map[string]float64

func gather(t *testing.T, state *State) totals.Totals {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(Collector(state))
	return totals.New(testkit.Must(registry.Gather())(t))
}

func gpuWith(values Values) *GPU { return &GPU{Part: Part{UUID: "GPU-0", Values: values}} }

// record returns a recording of what a monitor of its own sends.
func record(t *testing.T, send func(*encoder)) []byte {
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	records := newEncoder(recorder, gpulog.MonitorFacts())
	send(records)
	records.end()
	testkit.Check(t, recorder.Close())
	return file.Bytes()
}

func readAll(t *testing.T, recordings ...[]byte) totals.Totals {
	state := &State{}
	for _, recording := range recordings {
		testkit.Check(t, gpulog.Read(bytes.NewReader(recording), state))
	}
	return gather(t, state)
}

func TestARoundReplacesTheLastEvenIfTheClockStepsBack(t *testing.T) {
	got := readAll(t, record(t, func(e *encoder) {
		first := gpuWith(Values{Up: 1, "power_watts": 100, "fan_speed_ratio": 0.5})
		first.Instances = []Part{{UUID: "MIG-0", Values: Values{"memory_used_bytes": 5}}}
		first.Usage = []Usage{{Owner: pods.Owner{Workload: "w"}, Values: Values{ProcessMemory: 5}}}
		e.round(first, time.Unix(2000, 0))
		e.round(gpuWith(Values{Up: 1, "power_watts": 200}), time.Unix(1000, 0))
	}))
	testkit.Equal(t, "power", got.By("gpu_device_power_watts"), sums{"": 200})
	testkit.Equal(t, "devices", got.By("gpu_device_info", "uuid"), sums{"GPU-0": 1})
	for _, stale := range []string{"fan_speed_ratio", "memory_used_bytes", ProcessMemory} {
		testkit.Equal(t, stale, got.By(metricPrefix+stale), sums{})
	}
}

func TestRanksThatRecordTheSameGPU(t *testing.T) {
	rank := func(watts float64, end int64, xidTimes ...int64) []byte {
		return record(t, func(e *encoder) {
			g := gpuWith(Values{Up: 1, "power_watts": watts})
			for _, milliseconds := range xidTimes {
				e.xid(g, XID{XIDKind: XIDKind{Code: 31}, Time: time.UnixMilli(milliseconds)})
			}
			e.round(g, time.Unix(end, 0))
		})
	}
	early := rank(100, 50, 10_000, 10_001)
	late := rank(200, 90, 10_020, 10_021, 80_000)

	for _, got := range []totals.Totals{readAll(t, early, late), readAll(t, late, early)} {
		testkit.Equal(t, "power", got.By("gpu_device_power_watts"), sums{"": 200})
		testkit.Equal(t, "errors", got.By("gpu_device_xid_errors_total"), sums{"": 3})
		testkit.Equal(t, "the last error", got.By("gpu_device_xid_last_timestamp_seconds"), sums{"": 80})
	}
}

func TestPodsAndInstancesComeAndGoWithoutEnd(t *testing.T) {
	for name, c := range map[string]struct{ rounds, newInstanceEvery int }{
		"pods":      {rounds: 2 * maxNames, newInstanceEvery: 2 * maxNames},
		"instances": {rounds: 2 * maxDevices, newInstanceEvery: 1},
	} {
		state := &State{}
		processes := map[*gpulog.Process]bool{}
		e := newEncoder(gpulog.Sinks{state, gpulog.SinkFunc(func(b *gpulog.Batch) { processes[b.Process] = true })},
			gpulog.MonitorFacts())
		e.xid(gpuWith(nil), XID{XIDKind: XIDKind{Code: 31}})

		var pod, instance string
		for i := range c.rounds {
			pod = fmt.Sprint("pod-", i)
			instance = fmt.Sprint("MIG-", i/c.newInstanceEvery)
			g := gpuWith(Values{Up: 1})
			usage := Usage{Owner: pods.Owner{Pod: pod}, Values: Values{ProcessMemory: 1}}
			g.Instances = []Part{{UUID: instance, Usage: []Usage{usage}}}
			e.round(g, time.Now())
		}

		got := gather(t, state)
		testkit.Equal(t, name, got.By("gpu_device_process_memory_bytes", "uuid", "pod"), sums{instance + " " + pod: 1})
		testkit.Equal(t, name+": errors", got.By("gpu_device_xid_errors_total"), sums{"": 1})
		testkit.Equal(t, name+": dictionaries", len(processes), 3)
	}
}

func TestARecordingOfAnotherReleaseOrOfNoGoodWill(t *testing.T) {
	const hostile = "\x1b[2J\xff"
	got := readAll(t, record(t, func(e *encoder) {
		g := gpuWith(Values{
			"clock_hertz/of_a_later_release": 1,
			"clock_hertz/" + hostile:         2,
			"clock_hertz":                    3,
			"power_watts/with_a_label":       4,
			"of_a_later_release":             5,
		})
		g.Facts = gpulog.Facts{FactName: hostile}
		e.round(g, time.Now())
	}))
	testkit.Equal(t, "clocks", got.By("gpu_device_clock_hertz", "clock"), sums{"of_a_later_release": 1, `\x1b[2J\xff`: 2})
	testkit.Equal(t, "power", got.By("gpu_device_power_watts"), sums{})
	testkit.Equal(t, "model", got.By("gpu_device_info", "model"), sums{`\x1b[2J\xff`: 1})
}

// With that time, a Prometheus gets a zero before the series, and increase() sees the first error.
func TestTheSeriesOfAnXIDSaysWhenItBegan(t *testing.T) {
	before := time.Now()
	state := &State{}
	old := XID{XIDKind: XIDKind{Code: 31}, Time: time.Unix(1, 0)}
	recording := record(t, func(e *encoder) { e.xid(gpuWith(nil), old) })
	testkit.Check(t, gpulog.Read(bytes.NewReader(recording), state))

	registry := prometheus.NewRegistry()
	registry.MustRegister(Collector(state))
	families := testkit.Must(registry.Gather())(t)
	byCode := slices.IndexFunc(families, func(f *dto.MetricFamily) bool { return f.GetName() == xidsByCode.Name })
	created := families[byCode].GetMetric()[0].GetCounter().GetCreatedTimestamp().AsTime()
	testkit.Equal(t, "created since the test began", created.Before(before), false)
}
