package fake

import (
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// guest is a profiler in the workload's own process, and what it must see.
type guest struct {
	name     string
	args     []string
	scripted bool // it needs the fakes
	want     reports
}

func (g guest) linked(t *testing.T) scenario {
	if g.scripted {
		fakesOnly(t)
	}
	return scenario{program: profiled, name: g.name, args: g.args}
}

func (g guest) loadedLater(t *testing.T) scenario {
	return scenario{name: "later", args: append([]string{built(t, profiler), g.name}, g.args...)}
}

// checkShared checks that a guest got what it asked for, and that all 20 of its scenario's kernels were timed.
func (g guest) checkShared(t *testing.T, r result) {
	t.Helper()
	testkit.Equal(t, "the guest's reports", r.reports, g.want)
	testkit.Equal(t, "our launches", r.timed("empty"), 20)
	r.undisturbed(t)
}

var (
	recordingGuest   = guest{name: "guest", want: reports{"kernels": 10, "other records": 0}}
	subscribingGuest = guest{name: "subscriber", want: reports{"second": cuptiMultipleSubscribers, "callbacks": 1 + 2 + 4}}
	tenKernels       = reports{"kernels": 10}
)

func TestGuestsShareCUPTI(t *testing.T) {
	each(t, map[string]guest{
		"records":       recordingGuest,
		"callbacks":     subscribingGuest,
		"dlsym":         {name: "guest_by_dlsym", want: tenKernels},
		"twice":         {name: "guest_twice", want: reports{"first": 10, "second": 5}},
		"small buffers": {name: "guest_with_buffers_of", args: []string{"1024"}, want: tenKernels},
		"no buffers":    {name: "guest_with_buffers_of", args: []string{"0"}, want: reports{"kernels": 0}},
		"dump":          {name: "guest_that_dumps", want: tenKernels},
		"finalize":      {name: "guest_that_finalizes", want: tenKernels},
		"attributes":    {name: "guest_that_sets_attributes", want: reports{"kernels": 10, "device buffer MiB": 4}},
		"bad arguments": {name: "guest_with_bad_arguments", want: reports{
			"no callbacks": cuptiInvalidParameter, "no clock": cuptiInvalidParameter, "no handle": cuptiInvalidParameter,
			"unknown kind": 0, "kernels": 10,
		}},
		"a callback of ours": {
			name: "subscriber_to_shared_callback",
			want: reports{"before it is enabled": 0, "entries and exits": 2},
		},
		"subscribes after finalize": {name: "subscriber_after_finalize", want: reports{"callbacks": 3 + 7}},
		"allows other subscribers": {
			name: "subscriber_that_allows_others", scripted: true,
			want: reports{"second interface": cuptiNotSupported, "kernels": 10, "callbacks": 10},
		},
		"calls from the flush's callback": {
			name: "guest_that_calls_from_callbacks", args: []string{"1048576"}, scripted: true,
			want: reports{"calls returned": 1, "kernels": 10},
		},
		"calls from a full buffer's callback": {
			name: "guest_that_calls_from_callbacks", args: []string{"1024"}, scripted: true,
			want: reports{"calls returned": 1, "kernels": 10},
		},
	}, func(t *testing.T, g guest) { g.checkShared(t, g.linked(t).run(t)) })
}

func TestGuestsLoadedAfterInjection(t *testing.T) {
	each(t, map[string]guest{"records": recordingGuest, "callbacks": subscribingGuest},
		func(t *testing.T, g guest) { g.checkShared(t, g.loadedLater(t).run(t)) })
}

func TestOurCallbacksOutlastAGuests(t *testing.T) {
	t.Parallel()
	r := subscribingGuest.linked(t).run(t)
	testkit.Equal(t, "MiB known to be mapped", r.peaks(gpulog.MappedMemory), map[uint8]uint64{0: 2})
}

func TestGuestWithItsOwnClock(t *testing.T) {
	const spin = 20 * time.Millisecond
	// Both sides fit one clock to the other, so neither is exact.
	near := func(what string, nanoseconds int64) {
		got := time.Duration(nanoseconds)
		if *onGPU {
			lasted(t, what, got, spin)
		} else {
			testkit.Near(t, what, got.Seconds(), spin.Seconds(), 0.02)
		}
	}
	t.Parallel()
	began := time.Now()
	r := scenario{program: profiled, name: "guest_with_own_clock"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "the guest's kernels", r.reports["kernels"], 1)
	near("the guest's spin", r.reports["nanoseconds"])

	testkit.Equal(t, "our kernels", r.timed("spin"), 3)
	onWallClock(t, r.Work, began)
	for _, w := range r.Kernels("spin") {
		near("our spin", w.Duration())
	}
}

func TestGuestSeesTheNodesOfGraphs(t *testing.T) {
	t.Parallel()
	r := scenario{program: profiled, name: "guest_with_graphs"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "the guest's reports", r.reports, reports{"nodes": 20, "graphs": 0})
	testkit.Equal(t, "our launches", r.graphLaunches(), []int{20, 10})
}

func TestGuestCallsCUPTIFromLaunchCallbacks(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{program: profiled, name: "subscriber_that_calls_from_callbacks"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "the guest's reports", r.reports, reports{"callbacks": 4, "kernels": 10})
	testkit.Equal(t, "our graph launches", r.graphLaunches(), []int{3})

	inGraph := func(w gpulog.Work) bool { return w.Graph != 0 }
	testkit.Equal(t, "our other launches", len(slices.DeleteFunc(r.Kernels("empty"), inGraph)), 20)
}

func TestExternalIDsStayWithTheirOwners(t *testing.T) {
	t.Parallel()
	g := guest{name: "guest_with_external_ids", want: reports{"linked kernels": 10, "foreign ids": 0}}
	r := g.linked(t).run(t, "--nvtx")
	g.checkShared(t, r)

	id := only(t, "ranges", r.MeterReadings("range")).ID
	inRange := slices.DeleteFunc(r.Kernels("empty"), func(w gpulog.Work) bool { return w.Region != id })
	testkit.Equal(t, "kernels in our range", len(inRange), 10)
}

func TestBothSeeTheDroppedCount(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{program: profiled, name: "guest_that_counts_drops"}.run(t)
	testkit.Equal(t, "the guest's reports", r.reports, reports{"kernels": 3, "dropped": 7})
	testkit.Equal(t, "our launches", r.timed("empty"), 13)
	testkit.Equal(t, "our losses", r.Lost(gpulog.Tracer), 7)
}

func TestTimersYieldToGuests(t *testing.T) {
	type exclusive struct {
		guest
		launches int // that we time before the guest takes over
	}
	each(t, map[string]exclusive{
		"serial kernels": {launches: 5, guest: guest{name: "serial_guest", want: reports{"kernels": 10, "callbacks": 2}}},
		"null callback": {launches: 5, guest: guest{
			name: "serial_guest_with_null_callback",
			want: reports{"second": cuptiMultipleSubscribers, "kernels": 10, "unsubscribing": 0},
		}},
		"one context": {launches: 5, guest: guest{name: "guest_for_one_context", want: tenKernels}},
		"second interface": {launches: 5, guest: guest{
			name: "subscriber_with_second_interface", scripted: true, want: tenKernels,
		}},
		"registered first": {guest: guest{name: "guest_that_registered_first", want: tenKernels}},
		"subscribed first": {guest: guest{
			name: "guest_that_subscribed_first", want: reports{"kernels": 10, "callbacks": 10},
		}},
	}, func(t *testing.T, c exclusive) {
		r := c.linked(t).run(t)
		testkit.Equal(t, "the guest's reports", r.reports, c.want)
		testkit.Equal(t, "our launches", r.timed("empty"), c.launches)
		testkit.Equal(t, "capture", r.Capture, gpulog.Yielded)
		r.saidOnce(t, "CUPTI")
	})
}

func TestAGuestsRefusalLeavesGraphsTimedWhole(t *testing.T) {
	t.Parallel()
	r := guest{name: "guest_that_is_refused", scripted: true}.linked(t).run(t)
	testkit.Equal(t, "the guest's reports", r.reports, reports{"refused": 1})
	testkit.Equal(t, "graph launches", r.graphLaunches(), []int{10})
	timedWhole := func(w gpulog.Work) bool { return w.Kind == gpulog.Graph && w.Flags&gpulog.Derived == 0 }
	testkit.Equal(t, "some were timed whole", slices.ContainsFunc(r.Work, timedWhole), true)
}

func TestUnsubscribingDuringAGraphLaunch(t *testing.T) {
	t.Parallel()
	r := guest{name: "guest_that_unsubscribes_during_a_launch", scripted: true}.linked(t).run(t)
	testkit.Equal(t, "the guest's reports", r.reports, reports{"nodes": 20})
}
