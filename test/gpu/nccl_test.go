//go:build gpu

package gpu

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// As in nccl.py.
const (
	ncclElements = 1 << 16
	ncclRounds   = 10
	ncclLateness = 200 * time.Millisecond
)

// ncclRanks returns the arguments for `run` that run a scenario of nccl.py on two ranks, and succeed if both do.
func ncclRanks(t testing.TB, mode, scenario string) []string {
	const both = `RANK=1 "$@" & RANK=0 "$@"; first=$?; wait $! && exit $first`
	meetingPlace := filepath.Join(t.TempDir(), "store")
	return []string{"--timers", mode, "--", "sh", "-c", both, "-", "python3", script("nccl.py"), scenario, meetingPlace}
}

// runNCCL runs a scenario that must end cleanly, with no loss and no message.
func runNCCL(t *testing.T, mode, scenario string, env ...string) e2e.Result {
	t.Helper()
	r := e2e.Run(t, env, ncclRanks(t, mode, scenario)...)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean, gpulog.Clean})
	testkit.Equal(t, "messages", strings.Count(r.Stderr, "gpulog:"), 0)
	testkit.Equal(t, "lost records", r.Lost(), 0)
	return r
}

// made adds up the calls of one operation.
type made struct{ Calls, Bytes, Sequence uint64 }

// ncclRank is what one rank recorded.
type ncclRank struct {
	made       map[gpulog.Operation]made
	calls      int
	timedCalls int
	timed      []gpulog.Collective
	allTimed   bool // by its last record
}

func ncclRanksOf(r e2e.Result) [2]ncclRank {
	ranks := [2]ncclRank{{made: map[gpulog.Operation]made{}}, {made: map[gpulog.Operation]made{}}}
	for _, c := range r.Collectives {
		rank := &ranks[c.Rank]
		rank.allTimed = c.Flags&gpulog.CollectiveAllTimed != 0
		if c.Flags&gpulog.CollectiveTimed != 0 {
			rank.timedCalls += int(c.Calls)
			rank.timed = append(rank.timed, c)
			continue
		}
		rank.calls += int(c.Calls)
		sum := rank.made[c.Operation]
		rank.made[c.Operation] = made{sum.Calls + uint64(c.Calls), sum.Bytes + c.Bytes, max(sum.Sequence, c.Sequence)}
	}
	return ranks
}

func (r ncclRank) medianTime() time.Duration {
	var times []time.Duration
	for _, c := range r.timed {
		times = append(times, time.Duration(c.End-c.Start))
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// numbered is the sum of calls that each have so many bytes for each of nccl.py's elements.
func numbered(calls, bytesForEachElement uint64) made {
	return made{Calls: calls, Bytes: calls * bytesForEachElement * ncclElements, Sequence: calls}
}

func onlyAllReduces(calls uint64) map[gpulog.Operation]made {
	return map[gpulog.Operation]made{gpulog.AllReduce: numbered(calls, 4)}
}

func TestNCCLOperations(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		r := runNCCL(t, mode, "operations")
		for i, rank := range ncclRanksOf(r) {
			transfer := [2]gpulog.Operation{gpulog.Send, gpulog.Receive}[i]
			testkit.Equal(t, "calls", rank.made, map[gpulog.Operation]made{
				gpulog.AllReduce:     numbered(ncclRounds, 4),
				gpulog.AllGather:     numbered(ncclRounds, 2*2),
				gpulog.ReduceScatter: numbered(ncclRounds, 2*8),
				gpulog.Broadcast:     numbered(ncclRounds, 1),
				transfer:             {Calls: ncclRounds, Bytes: ncclRounds * 8 * ncclElements},
			})
			testkit.Equal(t, "it claims that all are timed", rank.allTimed, mode == "exact")
			testkit.Equal(t, "all are timed", rank.timedCalls == rank.calls, mode == "exact")
		}

		ranksOf := map[uint64]uint32{}
		for _, c := range r.Collectives {
			testkit.Equal(t, "ranks", c.Ranks, 2)
			ranksOf[c.Communicator] |= 1 << c.Rank
		}
		testkit.Equal(t, "both ranks have each communicator", slices.Min(slices.Collect(maps.Values(ranksOf))), 0b11)
	})
}

func TestNCCLAllToAllIsASendAndAReceiveForEachRank(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		for _, rank := range ncclRanksOf(runNCCL(t, mode, "all_to_all")) {
			parts := made{Calls: 2 * ncclRounds, Bytes: 2 * ncclRounds * 4 * ncclElements}
			testkit.Equal(t, "calls", rank.made, map[gpulog.Operation]made{gpulog.Send: parts, gpulog.Receive: parts})
			testkit.Equal(t, "events time all but the first", rank.timedCalls == 4*(ncclRounds-1), mode == "exact")
			testkit.Equal(t, "it claims that all are timed", rank.allTimed, false)
		}
	})
}

// Each rank is a node, so replays are reported in both modes.
func TestNCCLInAGraphTheLateRankWaitsLeast(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		ranks := ncclRanksOf(runNCCL(t, mode, "graph"))
		for _, rank := range ranks {
			testkit.Equal(t, "calls", rank.made, onlyAllReduces(1+ncclRounds))
			testkit.Equal(t, "it claims that all are timed", rank.allTimed, mode == "exact")
			testkit.Equal(t, "all are timed", rank.timedCalls == rank.calls, mode == "exact")
		}
		if mode == "exact" {
			t.Logf("rank 0 took %v, and rank 1 %v", ranks[0].medianTime(), ranks[1].medianTime())
			testkit.Equal(t, "rank 0 waits", ranks[0].medianTime()-ranks[1].medianTime() > ncclLateness/2, true)
		}
	})
}

// agreeWithKernels checks that timed calls are where CUPTI saw a kernel.
func agreeWithKernels(t *testing.T, r e2e.Result, timed []gpulog.Collective) {
	t.Helper()
	var errors []time.Duration
	for _, c := range timed {
		nearest := time.Hour
		for i, work := range r.Work {
			if strings.Contains(r.Names[i], "ncclDevKernel") {
				nearest = min(nearest, max(time.Duration(c.Start-work.Start).Abs(), time.Duration(c.End-work.End).Abs()))
			}
		}
		errors = append(errors, nearest)
	}
	slices.Sort(errors)
	t.Logf("from CUPTI's kernels: %v", errors)
	testkit.Equal(t, "most are within 5 ms", errors[len(errors)/2] < 5*time.Millisecond, true)
}

func TestNCCLTimesAreThoseOfItsKernels(t *testing.T) {
	t.Parallel()
	r := runNCCL(t, "exact", "late")
	for _, rank := range ncclRanksOf(r) {
		testkit.Equal(t, "timed calls", rank.timedCalls, 1+ncclRounds)
		agreeWithKernels(t, r, rank.timed)
	}
}

// NCCL 2.28 hands over the wrong readings once an eager call has followed a capture.
func TestNCCLEagerCallsBetweenReplays(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		for _, rank := range ncclRanksOf(runNCCL(t, mode, "mixed")) {
			t.Logf("%d of %d calls were timed", rank.timedCalls, rank.calls)
			testkit.Equal(t, "calls", rank.made, onlyAllReduces(1+2*ncclRounds))
			testkit.Equal(t, "it claims that all are timed", rank.allTimed, rank.timedCalls == rank.calls)
			testkit.Equal(t, "the eager ones are timed", rank.timedCalls > ncclRounds, mode == "exact")
		}
	})
}

func TestNCCLLightTimersTimeTheSameSampleOnBothRanks(t *testing.T) {
	t.Parallel()
	var sampled [2][]uint64
	for i, rank := range ncclRanksOf(runNCCL(t, "light", "many")) {
		testkit.Equal(t, "calls", rank.made, onlyAllReduces(10*ncclRounds))
		for _, c := range rank.timed {
			sampled[i] = append(sampled[i], c.Sequence)
		}
	}
	t.Log(sampled)
	testkit.Equal(t, "the sample", sampled[0], sampled[1])
	testkit.Equal(t, "it is small", len(sampled[0]) < 2*ncclRounds, true)
}

func TestNCCLKilledRanksLeaveTheirLastSequence(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		ranks := ncclRanksOf(e2e.Try(t, nil, ncclRanks(t, mode, "killed")...))
		testkit.Equal(t, "the rank that waits", ranks[0].made, onlyAllReduces(2))
		testkit.Equal(t, "the rank that never arrived", ranks[1].made, onlyAllReduces(1))
	})
}

func TestNCCLLoadsTheUsersOwnPlugin(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"named.so", "libnccl-profiler.so"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			path := filepath.Join(folder, name)
			output(t, nil, "cc", "-shared", "-fPIC", "-o", path, testkit.Path("test", "fake", "nccl", "plugin", "other.c"))
			env := []string{"NCCL_DEBUG=INFO", "LD_LIBRARY_PATH=" + folder + ":" + os.Getenv("LD_LIBRARY_PATH")}
			if name == "named.so" {
				env = append(env, "NCCL_PROFILER_PLUGIN="+path)
			}
			r := runNCCL(t, "exact", "all_reduce", env...)
			testkit.Equal(t, "ranks that loaded it", strings.Count(r.Stdout, "Loaded other"), 2)
			testkit.Equal(t, "collectives", len(r.Collectives), 0)
		})
	}
}

// BenchmarkNCCLHostCost gives the host's time for one of PyTorch's all-reduces. Run it with -test.benchtime=1x.
func BenchmarkNCCLHostCost(b *testing.B) {
	for _, mode := range []string{"light", "exact"} {
		for _, plugin := range []string{"off", "on"} {
			b.Run(mode+"/"+plugin, func(b *testing.B) {
				r := e2e.Run(b, []string{"GPULOG_NCCL=" + plugin}, ncclRanks(b, mode, "cost")...)
				var first, second float64
				if _, err := fmt.Sscan(r.Stdout, &first, &second); err != nil {
					b.Fatalf("%v in %q", err, r.Stdout)
				}
				b.ReportMetric((first+second)/2, "ns/op")
			})
		}
	}
}
