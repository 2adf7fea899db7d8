package otelbridge_test

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

const inLinear = "train.py:20 <module>; model.py:42 Block.forward; +torch/nn/modules/linear.py:134 Linear.forward"

func TestAKernelsSpanHasItsLine(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	work := gpulog.Work{Name: r.process.Intern("gemm"), Stack: 3, Start: r.now, End: r.now + ms, Count: 1}
	r.tick(gpulog.Batch{Work: []gpulog.Work{work}})
	testkit.Equal(t, "the stack that comes late", testkit.Stack(r.process, inLinear), work.Stack)
	work.Start += ms
	work.End += ms
	r.tick(gpulog.Batch{Work: []gpulog.Work{work}})
	r.finish()

	spans := r.Named("gemm")
	testkit.Equal(t, "the line while it was unknown", plain(spans[0].GetAttributes())["gpu.line"], nil)
	got := plain(spans[1].GetAttributes())
	for key, want := range map[string]any{
		"gpu.line":       "model.py:42, in Block > Linear",
		"code.file.path": "model.py", "code.line.number": int64(42), "code.function.name": "Block.forward",
	} {
		testkit.Equal(t, key, got[key], want)
	}
}

func TestACrashHasItsWholeStacks(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	b := r.inFlight("gemm", r.now, gpulog.StreamFailed)
	b.Faults = []gpulog.Fault{{Time: r.now, Code: 700}}
	b.Unfinished[0].Stack = testkit.Stack(r.process, inLinear)
	b.Progress[0].Stack = testkit.Stack(r.process, "bad\x1b\n\xff.py:21 <module>")
	r.tick(b)
	r.finish()

	const want = `The host is at:
  File "bad\x1b\n\xff.py", line 21, in <module>
gemm was launched at:
  File "train.py", line 20, in <module>
  File "model.py", line 42, in Block.forward
  File "torch/nn/modules/linear.py", line 134, in Linear.forward`
	span := plain(r.only("crash").GetAttributes())
	testkit.Equal(t, "the line", span["gpu.crash.line"], "model.py:42, in Block > Linear")
	testkit.Equal(t, "the span's stacks", span["code.stacktrace"], want)
	testkit.Equal(t, "the record's stacks", plain(r.Logs[0].GetAttributes())["code.stacktrace"], want)
}

func TestTheStacksOfAStallAreBounded(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	deep := testkit.Stack(r.process, strings.Repeat("recursion.py:1 descend; ", 1000)+"leaf.py:2 launch")
	since := r.now
	for r.now-since < 11000*ms {
		b := r.inFlight("spin", since, gpulog.StreamBusy)
		b.Unfinished[0].Stack = deep
		for range 6 {
			b.Unfinished = append(b.Unfinished, b.Unfinished...)
		}
		r.tick(b)
	}
	r.finish()

	stacks, _ := plain(r.only("stall").GetAttributes())["code.stacktrace"].(string)
	testkit.Contains(t, stacks, "spin was launched at:\n  …\n", "in launch\n", "left out")
	testkit.Equal(t, "under 40 KB", len(stacks) < 40e3, true)
}
