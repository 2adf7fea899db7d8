package otelbridge_test

import (
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// inFlight returns the next batch of a process whose stream has been at one kernel since some time.
func (r *rig) inFlight(kernel string, since int64, state gpulog.StreamState) gpulog.Batch {
	now := r.now + 100*ms
	return gpulog.Batch{
		Progress: []gpulog.Progress{{Time: now, LastLaunch: since, Oldest: since, Waiting: 1}},
		Unfinished: []gpulog.Unfinished{
			{Time: now, Since: since, Stream: 1, Name: r.process.Intern(kernel), Launches: 1, State: state},
		},
	}
}

func (r *rig) stall(kernel string, length int64) {
	since := r.now
	for r.now-since < length {
		r.tick(r.inFlight(kernel, since, gpulog.StreamBusy))
	}
}

func (r *rig) crash(kernel string) {
	b := r.inFlight(kernel, r.now, gpulog.StreamFailed)
	b.Faults = []gpulog.Fault{{Time: r.now, Code: 700}}
	b.Memory = []gpulog.Memory{{Time: r.now, Bytes: 10, Peak: 20}, {Time: r.now, Device: 1, Bytes: 5, Peak: 5}}
	r.tick(b)
}

func (r *rig) end(exit gpulog.Exit, b gpulog.Batch) {
	b.Process = r.process
	b.Status = gpulog.Status{Time: r.now, Exit: exit}
	r.bridge.Consume(&b)
}

func (r *rig) only(name string) *tracepb.Span {
	r.t.Helper()
	spans := r.Named(name)
	if len(spans) != 1 {
		r.t.Fatalf("%d spans called %s", len(spans), name)
	}
	return spans[0]
}

func TestAStallIsReportedOnceWhileItLasts(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	r.stall("ncclAllReduce", 15000*ms)
	testkit.Eventually(t, "the span and the line", func() bool {
		return r.ledger.Count(budget.Spans, "") == 1 && r.ledger.Count(budget.Logs, "") == 1
	})
	r.tick(gpulog.Batch{Progress: []gpulog.Progress{{Time: r.now, LastFinish: r.now}}})
	r.stall("short", 9000*ms)
	r.finish()

	const message = "No work has finished for 10s, in ncclAllReduce; it may wait for other ranks"
	span := r.only("stall")
	testkit.Equal(t, "start", int64(span.GetStartTimeUnixNano()), epoch)
	testkit.Equal(t, "length", duration(span), 10000*ms)
	testkit.Equal(t, "status", span.GetStatus().GetCode(), tracepb.Status_STATUS_CODE_ERROR)
	testkit.Equal(t, "device", plain(r.Resources[span])["hw.id"], "GPU-0")
	testkit.Equal(t, "attributes", plain(span.GetAttributes()), map[string]any{
		"gpu.kind": "stall", "gpu.stall.suspects": "ncclAllReduce", "gpu.stall.kind": "communication",
		"gpu.stall.held_up": "ranks", "gpu.stall.host_state": "waiting",
	})

	testkit.Equal(t, "lines", r.lines(),
		[]string{"INFO After a stall of 15s in ncclAllReduce, work went on", "ERROR " + message})
	testkit.Equal(t, "the whole length", plain(r.Logs[0].GetAttributes())["gpu.stall.seconds"], 15.0)
	for _, record := range r.Logs {
		testkit.Equal(t, "the line's span", record.GetSpanId(), span.GetSpanId())
	}
}

func TestHowAStallEnds(t *testing.T) {
	const report = "ERROR No work has finished for 10s, in spin; a thread waits for it"
	for name, c := range map[string]struct {
		end  func(*rig)
		want []string
	}{
		"the bridge closes":  {end: func(*rig) {}, want: []string{report}},
		"the exporter stops": {end: func(r *rig) { r.end(gpulog.Detached, gpulog.Batch{}) }, want: []string{report}},
		"a kill": {end: func(r *rig) { r.end(gpulog.Unclean, gpulog.Batch{}) }, want: []string{
			"ERROR After a stall of 10s in spin, the process ended",
			"ERROR Crashed: the process ended without exiting, as by a signal; in flight was spin",
			report,
		}},
		"a fault": {end: func(r *rig) { r.crash("spin") }, want: []string{
			"ERROR After a stall of 10s in spin, a fault ended it",
			"ERROR Crashed: a kernel used an illegal address, in spin",
			report,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, otelbridge.Options{})
			r.stall("spin", 10000*ms)
			c.end(r)
			r.finish()
			testkit.Equal(t, "lines", r.lines(), c.want)
		})
	}
}

func TestACrashHasItsCauseMemoryAndSuspects(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	r.process.Facts["TRACEPARENT"] = "00-" + callerTrace + "-" + callerSpan + "-00"
	r.crash("bad\nstore")
	testkit.Equal(t, "traces", r.finish(), map[string]int{callerTrace: 1})

	want := map[string]any{
		"gpu.crash.cause": "illegal_address", "gpu.crash.code": int64(700), "gpu.crash.suspects": `bad\nstore`,
		"gpu.memory.device.bytes": int64(10), "gpu.memory.device.peak_bytes": int64(20),
	}
	testkit.Equal(t, "the line's attributes", plain(r.Logs[0].GetAttributes()), want)
	testkit.Equal(t, "the event", r.Logs[0].GetEventName(), "gpu.crash")
	want["gpu.kind"] = "crash"
	span := r.only("crash")
	testkit.Equal(t, "the span's attributes", plain(span.GetAttributes()), want)
	testkit.Contains(t, span.GetStatus().GetMessage(), "illegal address")
}

func TestBudgetsOfZeroLeaveOnlyTheLineOfACrash(t *testing.T) {
	r := newRig(t, otelbridge.Options{NoSpans: true, NoLines: true})
	r.tick(gpulog.Batch{Faults: []gpulog.Fault{{Time: r.now, Code: gpulog.OutOfMemory, Bytes: 1 << 30}}})
	r.end(gpulog.Clean, gpulog.Batch{Progress: []gpulog.Progress{{Time: r.now, Exited: 1, ExitCode: 1}}})
	testkit.Equal(t, "traces", len(r.finish()), 0)

	testkit.Equal(t, "skipped", r.ledger.Count(budget.Spans, budget.OverBudget), 1)
	testkit.Equal(t, "lines", r.lines(), []string{"ERROR Crashed: the GPU ran out of memory"})
	testkit.Equal[any](t, "bytes", plain(r.Logs[0].GetAttributes())["gpu.crash.requested_bytes"], int64(1<<30))
}

// The collector's lock holds up its answers, so that both queues fill.
func TestAFloodCrowdsOutNoIncident(t *testing.T) {
	r := newRig(t, otelbridge.Options{})
	r.Lock()
	for range 900 {
		r.tick(gpulog.Batch{Work: r.kernels("k", 200, 0), Logs: []gpulog.Log{line(gpulog.Error, "flood", 0, 32)}})
	}
	r.stall("spin", 10000*ms)
	r.crash("spin")
	r.Unlock()
	r.finish()

	for _, signal := range []budget.Signal{budget.Spans, budget.Logs} {
		if r.ledger.Count(signal, budget.QueueFull) == 0 {
			t.Errorf("the queue of %s never filled", signal)
		}
	}
	r.only("stall")
	r.only("crash")
	var events []string
	for _, record := range r.Logs {
		if record.GetEventName() != "" {
			events = append(events, record.GetEventName())
		}
	}
	testkit.Equal(t, "events", events, []string{"gpu.stall", "gpu.stall_end", "gpu.crash"})
}
