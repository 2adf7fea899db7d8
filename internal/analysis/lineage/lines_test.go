package lineage

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const ms = int64(time.Millisecond)

// loggingProcess returns a process whose context 4 logs to segment 1.
func loggingProcess() *gpulog.Process {
	p := gpulog.NewProcess(nil)
	p.Contexts[1] = gpulog.Facts{"context": "4"}
	return p
}

func TestWhetherALaunchIsExpected(t *testing.T) {
	for _, c := range []struct {
		name    string
		segment uint16
		capture gpulog.Capture
		want    bool
	}{
		{name: "timers run", segment: 1, capture: gpulog.Capturing, want: true},
		{name: "a batch with no status", segment: 1, want: true},
		{name: "timers are paused", segment: 1, capture: gpulog.Paused},
		{name: "on the host", segment: 0, capture: gpulog.Capturing},
		{name: "an unknown context", segment: 2, capture: gpulog.Capturing},
	} {
		b := &gpulog.Batch{Process: loggingProcess(), Status: gpulog.Status{Capture: c.capture}}
		launch, expected := Writer(b, gpulog.Origin{Segment: c.segment, Launch: 9})
		testkit.Equal(t, c.name, expected, c.want)
		if expected {
			testkit.Equal(t, "launch", launch, Launch{Context: 4, ID: 9})
		}
	}
}

func TestLinesWaitForTheirLaunch(t *testing.T) {
	var waiting Waiting[string]
	waiting.Add(Launch{Context: 4, ID: 9}, "first")
	waiting.Add(Launch{Context: 4, ID: 9}, "second")
	waiting.Add(Launch{Context: 4, ID: 10}, "cleared")

	work := []gpulog.Work{
		{Context: 4, Launch: 8},
		{Context: 5, Launch: 9},
		{Context: 4, Launch: 9 + filterWords*wordBits},
		{Context: 4, Launch: 9, Graph: 1},
		{Context: 4, Launch: 9, Flags: gpulog.Folded},
		{Context: 4, Launch: 9, Kind: gpulog.Copy},
		{Context: 4, Launch: 9},
	}
	testkit.Equal(t, "matches", waiting.Take(work), []Match[string]{{Work: 6, Lines: []string{"first", "second"}}})
	testkit.Equal(t, "a second time", waiting.Take(work), nil)

	waiting.Clear()
	testkit.Equal(t, "after clearing", waiting.Take([]gpulog.Work{{Context: 4, Launch: 10}}), nil)
}

func TestANodesRecordShowsItsGraph(t *testing.T) {
	var launches Launches
	launches.Add(&gpulog.Batch{
		Process: loggingProcess(),
		Work:    []gpulog.Work{{Context: 4, Launch: 9, Graph: 2}, {Context: 4, Launch: 10}},
	})
	testkit.Equal(t, "a node", launches.GraphOf(Launch{Context: 4, ID: 9}), 2)
	testkit.Equal(t, "a plain launch", launches.GraphOf(Launch{Context: 4, ID: 10}), 0)
}

func TestTheReplayThatWroteALine(t *testing.T) {
	replay := func(correlation uint32, start, end int64) gpulog.Work {
		return gpulog.Work{Kind: gpulog.Graph, Graph: 2, Correlation: correlation, Start: start, End: end, Count: 1}
	}
	replays := []gpulog.Work{replay(1, 10*ms, 20*ms), replay(2, 20*ms, 30*ms)}
	untimed := gpulog.Work{Kind: gpulog.Graph, Graph: 2, Correlation: 3, Count: 1, Flags: gpulog.Untimed}
	continued := gpulog.Work{Kind: gpulog.Graph, Graph: 2, Correlation: 2, Start: 30 * ms, End: 40 * ms}
	otherGraph := gpulog.Work{Kind: gpulog.Graph, Graph: 7, Correlation: 4, End: 40 * ms, Count: 1}

	// The device's clock is a second ahead.
	const ahead = 1000 * ms
	exact := []gpulog.Anchor{{Segment: 1, DeviceTime: ahead}}
	loose := []gpulog.Anchor{{Segment: 1, DeviceTime: ahead, Start: -9 * ms, End: 9 * ms}}

	for _, c := range []struct {
		name    string
		anchors []gpulog.Anchor
		more    []gpulog.Work
		at      int64
		want    uint32 // the replay's correlation, or 0 for none
	}{
		{name: "in the first", anchors: exact, at: 15 * ms, want: 1},
		{name: "in the second", anchors: exact, at: 25 * ms, want: 2},
		{name: "where they meet", anchors: exact, at: 20 * ms},
		{name: "after both", anchors: exact, at: 35 * ms},
		{name: "in a later part of one", anchors: exact, more: []gpulog.Work{continued}, at: 35 * ms, want: 2},
		{name: "beside another graph", anchors: exact, more: []gpulog.Work{otherGraph}, at: 15 * ms, want: 1},
		{name: "at an edge", anchors: exact, at: 30 * ms, want: 2},
		{name: "at an edge, with an untimed one", anchors: exact, more: []gpulog.Work{untimed}, at: 30 * ms},
		{name: "well inside, with an untimed one", anchors: exact, more: []gpulog.Work{untimed}, at: 25 * ms, want: 2},
		{name: "no anchor", at: 15 * ms},
		{name: "another segment's anchor", anchors: []gpulog.Anchor{{Segment: 2, DeviceTime: ahead}}, at: 15 * ms},
		{name: "a loose anchor", anchors: loose, at: 15 * ms},
		{name: "the better of two anchors", anchors: append(exact, loose...), at: 15 * ms, want: 1},
	} {
		var launches Launches
		launches.Add(&gpulog.Batch{Process: loggingProcess(), Work: replays, Anchors: c.anchors})
		launches.Add(&gpulog.Batch{Process: loggingProcess(), Work: c.more})

		var got uint32
		if w := launches.OnlyReplay(2, gpulog.Origin{Segment: 1, Clock: ahead + c.at}); w != nil {
			got = w.Correlation
		}
		testkit.Equal(t, c.name, got, c.want)
	}
}

func TestAForgottenReplayLeavesItsLinesUnlinked(t *testing.T) {
	watch := testkit.WatchMemory(t, 1000)
	long := gpulog.Work{Kind: gpulog.Graph, Graph: 2, End: 50 * ms, Count: 1}
	work := []gpulog.Work{long}
	for i := range int64(100) {
		work = append(work, gpulog.Work{Kind: gpulog.Graph, Graph: 7, Start: i, End: i, Count: 1})
	}
	work = append(work,
		gpulog.Work{Kind: gpulog.Graph, Graph: 2, Start: 40 * ms, End: 70 * ms, Count: 1, Correlation: 1})

	var launches Launches
	launches.Add(&gpulog.Batch{Process: loggingProcess(), Work: work, Anchors: []gpulog.Anchor{{Segment: 1}}})
	isLinked := func(at int64) bool { return launches.OnlyReplay(2, gpulog.Origin{Segment: 1, Clock: at}) != nil }
	testkit.Equal(t, "while both ran", isLinked(45*ms), false)
	testkit.Equal(t, "while only the later ran", isLinked(60*ms), true)
	testkit.Equal(t, "all that is held is lineage", quota.Held(quota.Lineage), watch.Held())
	testkit.Equal(t, "replays were shed", watch.Shed(quota.Lineage) > 0, true)

	launches.Close()
	testkit.Equal(t, "held at the end", watch.Held(), 0)
}
