package fake

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/fakes"
)

const (
	nccl        = "nccl/libnccl.so.2"
	ncclProgram = "nccl/program"
	otherPlugin = "nccl/other.so"

	ncclV4       = "FAKE_NCCL_PROFILER=4"
	withChannels = "GPULOG_NCCL=channels"

	collectiveTime = 2 * time.Millisecond
	allReduceBytes = 4000
)

var (
	buildNCCL      sync.Once
	buildNCCLError error

	// Each has channels.
	ncclVersions = map[string][]string{"v4": {ncclV4, withChannels}, "v5": {"FAKE_NCCL_PROFILER=5"}}
)

func buildFakeNCCL(compiler string) error {
	b := builder(compiler)
	// The run path is for a plugin that only NCCL's own search finds.
	flags := []string{"-shared", "-Wl,--enable-new-dtags,-soname,libnccl.so.2,-rpath,$ORIGIN/plugins"}
	err := b.Build(
		fakes.Target{Output: nccl, Sources: []string{"nccl/library/*.c"}, Flags: flags},
		fakes.Target{Output: otherPlugin, Sources: []string{"nccl/plugin/*.c"}, Flags: []string{"-shared"}})
	if err != nil {
		return err
	}
	return b.Build(fakes.Target{
		Output:  ncclProgram,
		Sources: []string{"program/*.c", "nccl/program/*.c"},
		Links:   []string{nccl, driver},
		Flags:   []string{"-rdynamic", "-Wl,--enable-new-dtags,-rpath,$ORIGIN"},
	})
}

// withNCCL returns a scenario of the program that links the fake NCCL.
func withNCCL(t *testing.T, env []string, name string, args ...string) scenario {
	t.Helper()
	fakesOnly(t)
	built(t, driver)
	compiler := testkit.Program(t, "gcc")
	buildNCCL.Do(func() { buildNCCLError = buildFakeNCCL(compiler) })
	testkit.Check(t, buildNCCLError)
	return scenario{program: ncclProgram, name: name, args: args, env: env}
}

// collectiveSum adds up records of collectives.
type collectiveSum struct {
	Calls, Bytes, Sequence uint64
	TimedCalls             uint64
	Time                   time.Duration
}

func (s collectiveSum) plus(c gpulog.Collective) collectiveSum {
	if c.Flags&gpulog.CollectiveTimed != 0 {
		s.TimedCalls += uint64(c.Calls)
		s.Time += time.Duration(c.End - c.Start)
	} else {
		s.Calls += uint64(c.Calls)
		s.Bytes += c.Bytes
		s.Sequence = max(s.Sequence, c.Sequence)
	}
	return s
}

// allReduces is the sum of so many of the scenarios' usual all-reduce.
func allReduces(calls, sequence, timed uint64) collectiveSum {
	return collectiveSum{calls, calls * allReduceBytes, sequence, timed, time.Duration(timed) * collectiveTime}
}

// sumsBy adds up the records, and checks that none times a call before it has been counted.
func sumsBy[K comparable](t *testing.T, r result, key func(gpulog.Collective) K) map[K]collectiveSum {
	t.Helper()
	sums := map[K]collectiveSum{}
	for _, c := range r.Collectives {
		sum := sums[key(c)].plus(c)
		if sum.TimedCalls > sum.Calls {
			t.Fatalf("%+v times calls that have not been counted", c)
		}
		sums[key(c)] = sum
	}
	return sums
}

func byOperation(t *testing.T, r result) map[gpulog.Operation]collectiveSum {
	t.Helper()
	return sumsBy(t, r, func(c gpulog.Collective) gpulog.Operation { return c.Operation })
}

func byCommunicator(t *testing.T, r result) map[uint64]collectiveSum {
	t.Helper()
	return sumsBy(t, r, func(c gpulog.Collective) uint64 { return c.Communicator })
}

// untimed leaves out the times, for calls whose times are not known beforehand.
func (s collectiveSum) untimed() collectiveSum {
	return collectiveSum{Calls: s.Calls, Bytes: s.Bytes, Sequence: s.Sequence}
}

// allTimed reports whether the last record claims that every collective is timed.
func (r result) allTimed() bool {
	return r.Collectives[len(r.Collectives)-1].Flags&gpulog.CollectiveAllTimed != 0
}

func TestNCCLCountsAndTimesEveryOperation(t *testing.T) {
	each(t, ncclVersions, func(t *testing.T, version []string) {
		began := time.Now()
		r := withNCCL(t, version, "every_operation").run(t)
		r.undisturbed(t)
		testkit.Equal(t, "sums", byOperation(t, r), map[gpulog.Operation]collectiveSum{
			gpulog.AllReduce:     allReduces(3, 3, 3),
			gpulog.AllGather:     {1, 4 * 2000, 1, 1, collectiveTime},
			gpulog.ReduceScatter: {1, 4 * 8000, 1, 1, collectiveTime},
			gpulog.Broadcast:     {2, 1000 + 8000, 2, 2, collectiveTime}, // in one kernel
			gpulog.Reduce:        {1, 1000, 1, 1, collectiveTime},
			gpulog.Send:          {1, 4000, 0, 1, collectiveTime},
			gpulog.Receive:       {1, 1000, 0, 1, collectiveTime},
		})
		for _, c := range r.Collectives {
			testkit.Equal(t, "place", [3]uint64{c.Communicator, uint64(c.Rank), uint64(c.Ranks)}, [3]uint64{0xabc, 1, 4})
			testkit.Equal(t, "flags", c.Flags&^gpulog.CollectiveTimed, gpulog.CollectiveAllTimed)
			onWallClock(t, []gpulog.Work{{Start: c.Start, End: c.End}}, began)
		}
	})
}

func TestNCCLInGraphs(t *testing.T) {
	type graphCase struct {
		env            []string
		nodes, network string
		channels       int64
		want           collectiveSum
	}
	const light = "GPULOG_MODE=light"
	each(t, map[string]graphCase{
		"exact":                      {nil, "1", "0", 1, allReduces(12, 12, 12)},
		"exact v4":                   {[]string{ncclV4}, "1", "0", 0, allReduces(2, 2, 0)},
		"v4 with channels":           {ncclVersions["v4"], "1", "0", 1, allReduces(12, 12, 12)},
		"light with channels":        {[]string{light, withChannels}, "1", "0", 1, allReduces(12, 12, 12)},
		"light in one node":          {[]string{light}, "1", "0", 0, allReduces(2, 2, 0)},
		"light v4":                   {[]string{light, ncclV4}, "1", "0", 0, allReduces(2, 2, 0)},
		"light inside a node of two": {[]string{light}, "2", "0", 0, allReduces(2, 2, 0)},
		"light at the edge of one":   {[]string{light}, "2", "1", 0, allReduces(12, 2, 0)},
		"light with a node each":     {[]string{light}, "4", "1", 0, allReduces(12, 12, 0)},
	}, func(t *testing.T, c graphCase) {
		r := withNCCL(t, c.env, "graph", c.nodes, c.network).run(t)
		r.undisturbed(t)
		got := byOperation(t, r)[gpulog.AllReduce]
		if c.channels == 0 {
			got = got.untimed()
		}
		testkit.Equal(t, "all-reduces", got, c.want)
		testkit.Equal(t, "all timed", r.allTimed(), c.channels == 1)
		testkit.Equal(t, "the graph", r.reports, reports{"nodes": 1, "channels": c.channels})
	})
}

func TestNCCLGetsNoChannelsThatWouldFillSharedMemory(t *testing.T) {
	t.Parallel()
	r := withNCCL(t, []string{"FAKE_SHM_MIB=64"}, "graph", "1", "0").run(t)
	r.saidOnce(t, "/dev/shm", "256 MiB")
	testkit.Equal(t, "the graph", r.reports, reports{"nodes": 1, "channels": 0})
	got := byOperation(t, r)[gpulog.AllReduce]
	testkit.Equal(t, "all-reduces", got.untimed(), allReduces(2, 2, 0))
	testkit.Equal(t, "timed by events", got.TimedCalls, 2)
	testkit.Equal(t, "all timed", r.allTimed(), false)
}

func TestNCCLIsNotBelievedOnceItHasLostCount(t *testing.T) {
	type sums = map[gpulog.Operation]collectiveSum
	each(t, map[string]sums{
		"graph":     {gpulog.AllReduce: allReduces(13, 13, 3)},
		"broadcast": {gpulog.AllReduce: allReduces(2, 2, 2), gpulog.Broadcast: {Calls: 1, Bytes: 1000, Sequence: 1}},
		"all-to-all": {
			gpulog.AllReduce: allReduces(2, 2, 2),
			gpulog.Send:      {Calls: 8, Bytes: 8 * 2000},
			gpulog.Receive:   {Calls: 8, Bytes: 8 * 2000},
		},
	}, func(t *testing.T, want sums) {
		r := withNCCL(t, nil, "lost_count", caseName(t)).run(t)
		r.undisturbed(t)
		testkit.Equal(t, "all timed", r.allTimed(), false)

		got := byOperation(t, r)
		reduces := got[gpulog.Reduce]
		testkit.Equal(t, "later calls that events timed", reduces.TimedCalls, 10)
		testkit.Equal(t, "they have their own time", reduces.Time >= 10*3*collectiveTime-time.Microsecond, true)
		delete(got, gpulog.Reduce)
		for _, operation := range []gpulog.Operation{gpulog.Send, gpulog.Receive} {
			if sum, found := got[operation]; found {
				testkit.Equal(t, "events time the second all-to-all", sum.TimedCalls, 4)
				got[operation] = sum.untimed()
			}
		}
		testkit.Equal(t, "the rest", got, want)
	})
}

func TestNCCL227IsNotTimedOnceItHasLostCount(t *testing.T) {
	t.Parallel()
	r := withNCCL(t, ncclVersions["v4"], "lost_count", "all-to-all").run(t)
	testkit.Equal(t, "sums", byOperation(t, r), map[gpulog.Operation]collectiveSum{
		gpulog.AllReduce: allReduces(2, 2, 2),
		gpulog.Send:      {Calls: 8, Bytes: 8 * 2000},
		gpulog.Receive:   {Calls: 8, Bytes: 8 * 2000},
		gpulog.Reduce:    {Calls: 10, Bytes: 10 * 1000, Sequence: 10},
	})
}

func TestNCCLChannelsThatNeverReportHoldNothingUp(t *testing.T) {
	each(t, ncclVersions, func(t *testing.T, version []string) {
		s, stop := withNCCL(t, version, "silent_channels").serveAndRecord(t)
		s.AwaitSum(t, "gpu_collective_timed_calls_total", 4)
		s.answer()
		s.finish(t)
		r := stop()
		testkit.Equal(t, "all-reduces", byOperation(t, r)[gpulog.AllReduce], allReduces(5, 5, 4))
		testkit.Equal(t, "lost", r.Lost(gpulog.Tracer), 1)
	})
}

func TestNCCLHandlesOfAnEndedCommunicatorReachNoOther(t *testing.T) {
	each(t, ncclVersions, func(t *testing.T, version []string) {
		r := withNCCL(t, version, "late_reports").run(t)
		r.undisturbed(t)
		testkit.Equal(t, "sums", byCommunicator(t, r),
			map[uint64]collectiveSum{1: allReduces(5, 5, 0), 2: allReduces(5, 5, 5)})
	})
}

func TestNCCLLaunchesBeyondThoseThatAreKeptAreCounted(t *testing.T) {
	t.Parallel()
	const launches, kept = 3000, 2048
	r := withNCCL(t, nil, "far_ahead", strconv.Itoa(launches)).run(t)
	testkit.Equal(t, "all-reduces", byOperation(t, r)[gpulog.AllReduce],
		collectiveSum{launches, launches * allReduceBytes, launches, kept, kept * time.Microsecond})
	testkit.Equal(t, "lost", r.Lost(gpulog.Tracer), launches-kept)
}

func TestNCCLCallsSurviveAKill(t *testing.T) {
	each(t, ncclVersions, func(t *testing.T, version []string) {
		r := withNCCL(t, version, "hang", "500").try(t)
		testkit.Equal(t, "all-reduces", byOperation(t, r)[gpulog.AllReduce], allReduces(500, 500, 0))
	})
}

func TestNCCLHangAfterAFloodShowsTheLastCall(t *testing.T) {
	t.Parallel()
	s := withNCCL(t, []string{"GPULOG_MODE=light"}, "hang", "20000", "wait").serve(t)
	s.AwaitSum(t, "gpu_collective_sequence", 20000)
	s.AwaitSum(t, "gpu_collective_calls_total", 20000)
}

func TestNCCLOnSeveralThreadsAtAHighRate(t *testing.T) {
	each(t, ncclVersions, func(t *testing.T, version []string) {
		const communicators, calls = 6, 5000
		r := withNCCL(t, version, "threads").run(t)
		r.undisturbed(t)
		sums := byCommunicator(t, r)
		testkit.Equal(t, "communicators", len(sums), communicators)
		for _, sum := range sums {
			testkit.Equal(t, "sum", sum, collectiveSum{calls, calls * allReduceBytes, calls, calls, calls * time.Microsecond})
		}

		// Each write has up to two records. A communicator makes a burst, and then a little over two in a millisecond.
		const threads, burst = 3, 1010
		most := 2 * (communicators*burst + threads*3*r.reports["milliseconds"])
		if records := int64(len(r.Collectives)); records > most {
			t.Errorf("%d records, want at most %d", records, most)
		}
	})
}

func TestNCCLUnderLightTimersTimesASampleWhereItRan(t *testing.T) {
	t.Parallel()
	const launches = 400
	began := time.Now()
	r := withNCCL(t, []string{"GPULOG_MODE=light"}, "queue").run(t)
	r.undisturbed(t)
	sum := byOperation(t, r)[gpulog.AllReduce]
	testkit.Equal(t, "all-reduces", sum.untimed(), allReduces(launches, launches, 0))
	testkit.Equal(t, "about one in 16 is timed", sum.TimedCalls > launches/32 && sum.TimedCalls < launches/8, true)
	testkit.Equal(t, "all timed", r.allTimed(), false)

	var previous gpulog.Collective
	for _, c := range r.Collectives {
		if c.Flags&gpulog.CollectiveTimed == 0 {
			continue
		}
		onWallClock(t, []gpulog.Work{{Start: c.Start, End: c.End}}, began)
		const rounding = 10 * time.Microsecond
		testkit.Equal(t, "long enough", time.Duration(c.End-c.Start) > collectiveTime-rounding, true)
		between := time.Duration(c.Sequence-previous.Sequence) * collectiveTime
		if gap := time.Duration(c.Start - previous.Start); gap < between*9/10 {
			t.Errorf("call %d starts %v after call %d, want %v", c.Sequence, gap, previous.Sequence, between)
		}
		previous = c
	}
}

func TestNCCLKeepsItsSequenceThroughAPause(t *testing.T) {
	type pauseCase struct {
		env  []string
		want collectiveSum
	}
	each(t, map[string]pauseCase{
		"v5":             {nil, allReduces(6, 9, 0)},
		"v4":             {ncclVersions["v4"], allReduces(6, 9, 0)},
		"from the start": {[]string{"GPULOG_TIMERS=paused"}, allReduces(4, 9, 0)},
	}, func(t *testing.T, c pauseCase) {
		r := withNCCL(t, c.env, "pause").run(t)
		got := byOperation(t, r)[gpulog.AllReduce]
		testkit.Equal(t, "all-reduces", got.untimed(), c.want)
		testkit.Equal(t, "timed", got.TimedCalls, got.Calls)
		testkit.Equal(t, "all timed", r.allTimed(), false)
	})
}

func TestNCCLHandlesMeanNothingInAChild(t *testing.T) {
	t.Parallel()
	r := withNCCL(t, nil, "fork").run(t)
	r.undisturbed(t)
	testkit.Equal(t, "all-reduces", byOperation(t, r)[gpulog.AllReduce], allReduces(3, 3, 3))
}

// copyTo copies a file into a folder, which it makes, and returns the new path.
func copyTo(t *testing.T, from, folder, name string) string {
	t.Helper()
	testkit.Check(t, os.MkdirAll(folder, 0o755))
	path := filepath.Join(folder, name)
	testkit.Check(t, os.WriteFile(path, []byte(testkit.ReadFile(t, from)), 0o755))
	return path
}

func TestNCCLGetsThePluginThatItWouldHaveHad(t *testing.T) {
	type choice struct {
		// arrange changes the scenario. It has a folder that comes first on the loader's path.
		arrange func(t *testing.T, s *scenario, folder string)
		want    string
	}
	set := func(variable string) func(*testing.T, *scenario, string) {
		return func(_ *testing.T, s *scenario, _ string) { s.env = append(s.env, variable) }
	}
	install := func(library, name string) func(*testing.T, *scenario, string) {
		return func(t *testing.T, _ *scenario, folder string) { copyTo(t, built(t, library), folder, name) }
	}
	const variable = "NCCL_PROFILER_PLUGIN="
	each(t, map[string]choice{
		"no other":         {set("UNRELATED=1"), "gpulog"},
		"switched off":     {set("GPULOG_NCCL=off"), "none"},
		"timers off":       {set("GPULOG_TIMERS=off"), "none"},
		"none":             {set(variable + "none"), "none"},
		"a missing one":    {set(variable + "libmissing.so"), "none"},
		"named":            {set(variable + scratch(otherPlugin)), "other"},
		"on the path":      {install(otherPlugin, "libnccl-profiler.so"), "other"},
		"in the network's": {install(otherPlugin, "libnccl-net.so"), "other"},
		"a plain network":  {install(emptyLibrary, "libnccl-net.so"), "gpulog"},
		"named later": {func(_ *testing.T, s *scenario, _ string) {
			s.args = []string{variable + scratch(otherPlugin)}
		}, "other"},
		"in a named network's": {func(t *testing.T, s *scenario, folder string) {
			s.env = append(s.env, "NCCL_NET_PLUGIN="+copyTo(t, scratch(otherPlugin), folder, "libcloud.so"))
		}, "other"},
		"on NCCL's own path": {func(t *testing.T, _ *scenario, folder string) {
			copyTo(t, scratch(nccl), folder, "libnccl.so.2")
			copyTo(t, scratch(otherPlugin), filepath.Join(folder, "plugins"), "libnccl-profiler.so")
		}, "other"},
		"a second copy of ours, named": {func(t *testing.T, s *scenario, folder string) {
			copyTo(t, scratch(otherPlugin), folder, "libnccl-net.so")
			s.env = append(s.env, variable+copyTo(t, e2e.Library(t), filepath.Join(folder, "copy"), "libgpulog.so"))
		}, "gpulog"},
	}, func(t *testing.T, c choice) {
		s := withNCCL(t, nil, "which_plugin")
		folder := t.TempDir()
		s.env = []string{"LD_LIBRARY_PATH=" + folder + ":" + libraryPath(t)}
		c.arrange(t, &s, folder)
		r := s.run(t)

		testkit.Contains(t, r.Stdout, "plugin "+c.want+".")
		testkit.Equal(t, "messages", messages(r.Stderr), nil)
		testkit.Equal(t, "logs", len(r.Processes), 1)
		testkit.Equal(t, "it was counted", len(r.Collectives) > 0, c.want == "gpulog")
	})
}

func TestNCCLIsOfferedThePluginWithoutAVariableOrCUPTI(t *testing.T) {
	t.Parallel()
	s := withNCCL(t, nil, "which_plugin")
	s.env = []string{"NSYS_PROFILING_SESSION_ID=1"}
	r := s.run(t)
	testkit.Equal(t, "capture", r.Capture, gpulog.Yielded)
	testkit.Equal(t, "NCCL_PROFILER_PLUGIN is set", r.reports["variable"], 0)
	testkit.Equal(t, "all-reduces", byOperation(t, r)[gpulog.AllReduce], allReduces(1, 1, 1))
}

func TestNCCLRunsOnWithNoFolderForALog(t *testing.T) {
	t.Parallel()
	cmd := withNCCL(t, nil, "every_operation").injected(t, "/proc/no-such-folder")
	testkit.Equal(t, "messages", len(messages(testkit.Output(t, cmd))), 1)
}
