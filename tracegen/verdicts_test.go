package tracegen_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

func TestTritonKernelsFromARealGPU(t *testing.T) {
	e2e.CheckTritonAnswers(t, e2e.Read(t, "testdata/probes-triton.gpulog.gz"))
}

// gpu moves 12.8 bytes for each cycle of a multiprocessor, as an H100 does.
func gpu(major, minor string) gpulog.Facts {
	return gpulog.Facts{
		"compute_major": major, "compute_minor": minor, "sms": "100", "clock_khz": "2000000",
		"memory_clock_khz": "2000000", "memory_bus_bits": "5120",
	}
}

// warpEvent is one of a whole warp. Its threads' accesses are of 4 bytes, and so many bytes apart.
type warpEvent struct {
	probe  string
	space  tracegen.Space
	stride uint64
	digest func(lane uint64) uint64
}

var coalescedLoad = warpEvent{probe: "load", stride: 4}

func recordsOf(device gpulog.Facts, events ...warpEvent) *testkit.Records {
	batch := &gpulog.Batch{Process: gpulog.NewProcess(gpulog.Facts{}), Status: gpulog.Status{Exit: gpulog.Clean}}
	batch.Process.Devices[0] = device
	for i, e := range events {
		data := make([]uint64, 64)
		for lane := range uint64(32) {
			data[lane] = lane * e.stride
			data[32+lane] = uint64(e.space)<<56 | 4
			if e.digest != nil {
				data[32+lane] |= e.digest(lane) << 24
			}
		}
		batch.Logs = append(batch.Logs, gpulog.Log{
			Site:   &gpulog.Site{Kind: gpulog.Probe, Format: e.probe, File: "k.cu", Line: 7},
			Origin: gpulog.Origin{Clock: int64(i), Mask: math.MaxUint32, Words: 2, Segment: 1},
			Data:   data,
		})
	}

	records := &testkit.Records{}
	tracegen.NewRunner(records, tracegen.Builtin()...).Consume(batch)
	return records
}

func sentences(records *testkit.Records, analysis string) string {
	var notes []string
	for _, result := range records.Results {
		if result.Analysis == analysis && result.Note != "" {
			notes = append(notes, result.Note)
		}
	}
	return strings.Join(notes, "\n")
}

func TestBoundsSentences(t *testing.T) {
	const (
		takes   = "at the device's peaks its floating-point arithmetic takes "
		neither = ", but its instructions as a whole may outlast the memory traffic"
		none    = "bound gives no verdict: "
	)
	for mix, want := range map[string]string{
		"other=5":                         "bound by memory: it does no floating-point arithmetic",
		"float_single=4 flops=8":          "bound by memory: " + takes + "10% as long as its memory traffic",
		"float_single=100 flops=200":      "bound by compute: " + takes + "2.5 times as long as its memory traffic",
		"float_single=40000 flops=80000":  "bound by compute: " + takes + "1000 times as long as its memory traffic",
		"integer_logic=500":               none + "it does no floating-point arithmetic" + neither,
		"float_single=60 flops=60":        none + takes + "75% as long as its memory traffic" + neither,
		"special=8 flops=8":               none + takes + "10% as long as its memory traffic" + neither,
		"float_half=60 flops16=120":       none + takes + "75% as long as its memory traffic" + neither,
		"float_double=4 expanded64=36":    none + "it does no floating-point arithmetic" + neither,
		"tensor=1 float_single=1 flops=1": none + "the work of tensor cores is not counted",
	} {
		records := recordsOf(gpu("9", "0"), warpEvent{probe: "block #0|" + mix}, coalescedLoad)
		testkit.Equal(t, mix, sentences(records, "bound"), want)
	}

	double := warpEvent{probe: "block #0|float_double=2 flops64=4"}
	testkit.Contains(t, sentences(recordsOf(gpu("9", "0"), double, coalescedLoad), "bound"), "bound by memory")
	testkit.Contains(t, sentences(recordsOf(gpu("8", "9"), double, coalescedLoad), "bound"), "bound by compute")

	testkit.Equal(t, "no bytes", sentences(recordsOf(gpu("9", "0"), double), "bound"),
		"bound by compute: the probed blocks do floating-point arithmetic, and touch no global memory")
	testkit.Equal(t, "nothing", sentences(recordsOf(gpu("9", "0"), warpEvent{probe: "block #0|control=1"}), "bound"),
		none+"the probed blocks do no floating-point arithmetic, and touch no global memory")
}

func TestGuardedFlopsCount(t *testing.T) {
	block := warpEvent{probe: "block #0|float_double=1"}
	figures := e2e.Figures(recordsOf(gpu("9", "0"), block, warpEvent{probe: "flops |flops64=1"}, coalescedLoad))
	testkit.Equal(t, "FLOPs", figures["unknown bound.flops"], 32)
	testkit.Equal(t, "instructions", figures["unknown instruction.float_double"], 32)
}

func TestEachAnalysisMindsOnlyWhatHidesItsEvidence(t *testing.T) {
	measures := []string{
		"bound.memory_bound", "memory.efficiency", "watch.stores",
		"race.read_write_races", "shared_computation.data_flow", "memory.bank_conflicts",
	}
	for opaque, want := range map[string][]string{
		"opaque fence|order":    measures,
		"opaque mma|work":       measures[1:],
		"opaque st.bulk|shared": measures[:3],
		"opaque tex|global":     measures[3:],
		"opaque anything":       nil,
	} {
		figures := e2e.Figures(recordsOf(gpu("9", "0"),
			warpEvent{probe: opaque},
			warpEvent{probe: "watch x"},
			warpEvent{probe: "block #0|other=1"},
			coalescedLoad,
			warpEvent{probe: "load", space: tracegen.Shared, stride: 4},
		))
		var got []string
		for _, measure := range measures {
			if _, present := figures["unknown "+measure]; present {
				got = append(got, measure)
			}
		}
		testkit.Equal(t, opaque, got, want)
	}
}

func TestOpaqueInstructionsAreListed(t *testing.T) {
	events := []warpEvent{{probe: "store", space: tracegen.Shared}}
	for name := range strings.FieldsSeq("a b a") {
		events = append(events, warpEvent{probe: "opaque " + name + "|order"})
	}
	testkit.Equal(t, "two", sentences(recordsOf(nil, events...), "race"),
		"race gives no verdict: no probe sees the effects of a and b")

	for name := range strings.FieldsSeq("c d e") {
		events = append(events, warpEvent{probe: "opaque " + name})
	}
	testkit.Contains(t, sentences(recordsOf(nil, events...), "race"), "of a, b, c and 2 others")
}

func TestWastefulAccessesGetSentences(t *testing.T) {
	for want, e := range map[string]warpEvent{
		"": coalescedLoad,
		"uncoalesced accesses to global memory at k.cu:7: they touch 32 sectors of 32 bytes, where 4 would do": {
			probe: "load", stride: 128,
		},
		"bank conflicts in shared memory at k.cu:7: the accesses take 32 passes, where 1 would do": {
			probe: "load", space: tracegen.Shared, stride: 128,
		},
	} {
		testkit.Equal(t, "sentence", sentences(recordsOf(nil, e), "memory"), want)
	}
}

func TestStoresOfOneValueAreCountedWithoutASentence(t *testing.T) {
	store := warpEvent{probe: "store digest", space: tracegen.Shared, digest: func(uint64) uint64 { return 5 }}
	same := recordsOf(nil, store)
	testkit.Equal(t, "races", e2e.Figures(same)["unknown race.write_write_races"], 31)
	testkit.Equal(t, "sentence", sentences(same, "race"), "")

	store.digest = func(lane uint64) uint64 { return lane / 20 }
	testkit.Contains(t, sentences(recordsOf(nil, store), "race"), "thread 20, and store at k.cu:7 by thread 19")
}
