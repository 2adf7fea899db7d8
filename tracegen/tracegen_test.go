package tracegen_test

import (
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

func TestKnownAnswersFromARealGPU(t *testing.T) {
	for _, probes := range []string{"authored", "automatic"} {
		records := e2e.Read(t, testkit.Path("testdata", "v1", "probes-"+probes+".gpulog.gz"))
		e2e.CheckKnownAnswers(t, records)
		testkit.Contains(t, fmt.Sprint(records.Results),
			"out-of-range load of 4 bytes", "block 3,0,0 thread 63", "race on shared address", "known.cu:")
	}
}

// event is one thread's, at an address in shared memory.
type event struct {
	probe   string // the text of its site
	thread  uint16
	address uint64
	bytes   uint64
}

// by returns an event of a thread. All that it returns are at the same word.
func by(thread uint16, probe string) event {
	return event{probe: probe, thread: thread, address: 8, bytes: 4}
}

func (e event) log(clock int64) gpulog.Log {
	lane := e.thread % 32
	extent := uint64(tracegen.Shared)<<56 | e.bytes
	return gpulog.Log{
		Site:   &gpulog.Site{Kind: gpulog.Probe, Format: e.probe},
		Origin: gpulog.Origin{Clock: clock, Mask: 1 << lane, FirstThread: e.thread - lane, Words: 2, Segment: 1},
		Data:   []uint64{e.address, extent},
	}
}

// analyse returns the figures of a process that has only these events and losses. Its kernel is "unknown".
func analyse(events []event, losses ...gpulog.Loss) map[string]float64 {
	batch := &gpulog.Batch{
		Process: gpulog.NewProcess(gpulog.Facts{}),
		Status:  gpulog.Status{Exit: gpulog.Clean},
		Losses:  losses,
	}
	for i, e := range events {
		batch.Logs = append(batch.Logs, e.log(int64(i)))
	}

	records := &testkit.Records{}
	tracegen.NewRunner(records, tracegen.Builtin()...).Consume(batch)
	return e2e.Figures(records)
}

func TestFaultsInSharedMemory(t *testing.T) {
	for name, c := range map[string]struct {
		events  []event
		measure string
		want    float64
	}{
		"a store races with a reader before the latest": {
			events:  []event{by(1, "load"), by(2, "load"), by(2, "load"), by(2, "store")},
			measure: "race.read_write_races",
			want:    1,
		},
		"two stores overlap in one byte": {
			events:  []event{by(1, "store"), {probe: "store", thread: 40, address: 11, bytes: 1}},
			measure: "race.write_write_races",
			want:    1,
		},
		"a warp's barrier orders its threads": {
			events:  []event{by(1, "store"), by(1, "warp_barrier"), by(2, "warp_barrier"), by(2, "load")},
			measure: "race.read_write_races",
			want:    0,
		},
		"a warp's barrier does not order two warps": {
			events:  []event{by(1, "store"), by(1, "warp_barrier"), by(40, "warp_barrier"), by(40, "load")},
			measure: "race.read_write_races",
			want:    1,
		},
		"atomics do not race": {
			events:  []event{by(1, "atomic"), by(2, "atomic"), by(3, "load")},
			measure: "race.read_write_races",
			want:    0,
		},
		"ordering that no probe sees gives no verdict": {
			events:  []event{by(1, "opaque mbarrier"), by(1, "store"), by(2, "load")},
			measure: "race.no_verdict",
			want:    1,
		},
		"replays of a graph do not race": {
			events:  []event{by(1, "enter"), by(1, "store"), by(1, "enter"), by(2, "load")},
			measure: "race.read_write_races",
			want:    0,
		},
		"a word can be misaligned, and a struct of three cannot": {
			events: []event{
				{probe: "load", thread: 1, address: 6, bytes: 4},
				{probe: "load", thread: 1, address: 4, bytes: 12},
			},
			measure: "memory_checker.misaligned",
			want:    1,
		},
	} {
		got, present := analyse(c.events)["unknown "+c.measure]
		if !present || got != c.want {
			t.Errorf("%s: %s is %g (present: %t), want %g", name, c.measure, got, present, c.want)
		}
	}
}

func TestLostEventsGiveNoVerdict(t *testing.T) {
	race := []event{by(1, "store"), by(2, "load")}
	got := analyse(race, gpulog.Loss{Records: 1})
	testkit.Equal(t, "results", got, map[string]float64{"unknown all.no_verdict": 1})
}
