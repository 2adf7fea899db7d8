package otelbridge_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

func TestALineWaitsForItsLaunch(t *testing.T) {
	for ticks, wantLinked := range map[int]bool{49: true, 50: false} {
		r := newRig(t, otelbridge.Options{})
		r.tick(gpulog.Batch{Logs: []gpulog.Log{line(gpulog.Info, "early", 0, 1)}})
		for range ticks {
			r.tick(gpulog.Batch{})
		}
		r.tick(gpulog.Batch{Work: r.kernels("k", 1, 0)})
		r.finish()

		testkit.Equal(t, "linked", r.Span(r.Logs[0].GetSpanId()) != nil, wantLinked)
	}
}

func TestALineInAGraphNeedsAnAnchor(t *testing.T) {
	for _, anchored := range []bool{true, false} {
		r := newRig(t, otelbridge.Options{})
		readRecording(t, "graph-error", gpulog.SinkFunc(func(b *gpulog.Batch) {
			changed := *b
			if !anchored {
				changed.Anchors = nil
			}
			r.bridge.Consume(&changed)
		}))
		r.finish()

		span := r.Span(r.Logs[0].GetSpanId())
		testkit.Equal(t, "linked", span != nil, anchored)
		if anchored { // the replay that failed is the one that took longer
			testkit.Near(t, "the span's length", float64(duration(span)), 1.7e6, 0.05)
		}
		parents := r.ancestry(r.Named("replayed")[0])[1:]
		testkit.Equal(t, "a sampled node's parents", parents, []string{"graph 2", "gpu work"})
	}
}

func TestAnXIDSaysWhereItCameFrom(t *testing.T) {
	monitor := gpulog.NewProcess(gpulog.MonitorFacts())
	monitor.Devices[0] = gpulog.Facts{"uuid": "GPU-a", "index": "1"}
	ours := gpulog.XID{Time: epoch, Code: 31, Meaning: monitor.Intern("a bad address"), Count: 1}
	theirs := ours
	process := gpulog.Facts{"workload": "train.py", "rank": "1", "pid": "7"}
	ours.SetBlame(monitor, gpulog.Blame{Source: gpulog.FromThisJob, Process: process, Evidence: gpulog.ByFault})
	theirs.SetBlame(monitor, gpulog.Blame{Source: gpulog.FromAnotherProcess, Users: "a, b"})

	r := newRig(t, otelbridge.Options{})
	r.bridge.Consume(&gpulog.Batch{Process: monitor, XIDs: []gpulog.XID{ours, theirs}})
	r.finish()

	testkit.Equal(t, "lines", r.lines(), []string{
		"INFO XID 31 on GPU 1, from another process: a bad address; the GPU's users: a, b",
		"ERROR XID 31 on GPU 1, from train.py (rank 1, pid 7): a bad address",
	})
	testkit.Equal(t, "attributes", plain(r.Logs[1].GetAttributes()), map[string]any{
		"hw.id": "GPU-a", "gpu.xid": int64(31), "gpu.xid.source": "this_job", "gpu.xid.evidence": "fault",
		"gpu.xid.workload": "train.py", "gpu.xid.rank": "1", "gpu.xid.process.pid": int64(7),
	})
	testkit.Equal(t, "users", plain(r.Logs[0].GetAttributes())["gpu.xid.users"], "a, b")
}

func TestXIDsAreErrorsOfTheExporterWithNoBudget(t *testing.T) {
	monitor := gpulog.NewProcess(gpulog.MonitorFacts())
	monitor.Facts["host"] = "node-1"
	monitor.Devices[0] = gpulog.Facts{"uuid": "GPU-a", "index": "1"}
	meaning := monitor.Intern("it fell\noff")

	r := newRig(t, otelbridge.Options{NoLines: true})
	r.bridge.Consume(&gpulog.Batch{Process: monitor, XIDs: []gpulog.XID{
		{Time: epoch, Code: 79, Meaning: meaning, Count: 1},
		{Time: epoch, Code: 79, Meaning: meaning, Count: 5},
	}})
	testkit.Equal(t, "traces", len(r.finish()), 0)
	testkit.Equal(t, "logs", len(r.Logs), 2)

	first := r.Logs[0]
	testkit.Equal(t, "body", first.GetBody().GetStringValue(), `XID 79 on GPU 1: it fell\noff`)
	testkit.Equal(t, "severity", first.GetSeverityText(), "ERROR")
	testkit.Equal(t, "time", int64(first.GetTimeUnixNano()), epoch)
	testkit.Equal(t, "attributes", len(first.GetAttributes()), 2)
	testkit.Equal(t, "device", testkit.Attribute(first.GetAttributes(), "hw.id").GetStringValue(), "GPU-a")
	testkit.Equal(t, "code", testkit.Attribute(first.GetAttributes(), "gpu.xid").GetIntValue(), 79)
	for key, want := range map[string]string{"service.name": "gpu-exporter", "host.name": "node-1"} {
		testkit.Equal(t, key, testkit.Attribute(r.Resources[first], key).GetStringValue(), want)
	}
	testkit.Equal(t, "repeats", testkit.Attribute(r.Logs[1].GetAttributes(), "gpu.xid.count").GetIntValue(), 5)
}
