package verdict_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func named(t *testing.T, j *job) (names []string) {
	for _, v := range verdict.Of(j.jobs(t), false) {
		names = append(names, verdict.Names(v.Ranks)...)
	}
	return names
}

func TestStragglersAmongNoisyRanks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy := func(seconds float64) float64 { return seconds + 6*(random.Float64()-0.5) }
	for _, size := range sizes {
		for want, last := range map[string]struct{ compute, waiting float64 }{
			"":                                     {60, 30},
			", whose host is late.":                {60, 10},
			", whose GPU is slow or has more work": {80, 10},
		} {
			j := &job{}
			for rank := range size - 1 {
				j.works(rank, noisy(60), noisy(30))
			}
			j.works(size-1, noisy(last.compute), noisy(last.waiting))

			if want == "" {
				j.says(t)
				continue
			}
			testkit.Equal(t, "named", named(t, j), []string{fmt.Sprint(size - 1)})
			testkit.Contains(t, j.lines(t, false)[0], fmt.Sprint("wait for rank ", size-1, want))
		}
	}
}

func TestTheThresholdIsATenthOfTheTime(t *testing.T) {
	for waiting, want := range map[float64][]string{20.1: nil, 19.9: {"1"}} {
		j := &job{}
		j.works(0, 60, 30)
		j.works(1, 60, waiting)
		testkit.Equal(t, "named", named(t, j), want)
	}
}

func TestTwoStragglers(t *testing.T) {
	j := &job{}
	for rank := range 6 {
		j.works(rank, 60, 30)
	}
	j.works(6, 85, 5)
	j.works(7, 60, 8)
	j.says(t,
		"Straggler: the other ranks wait for rank 6, whose GPU is slow or has more work. In 100 s of work "+
			"it was in collectives for 5.00 s against 30.0 s, and computed for 85.0 s against 60.0 s.",
		"Straggler: the other ranks wait for rank 7, whose host is late. In 100 s of work it was in collectives "+
			"for 8.00 s against 30.0 s, and had work on the GPU for 68.0 s against 90.0 s.")
}

// In each step a rank computes, meets its tensor group, computes again, and meets its data group.
func TestOnlyTheTrueStragglerOfGroupsIsNamed(t *testing.T) {
	const tensor, data, slow = 8, 16, 21
	var now, computing, waiting [tensor * data]float64
	compute := func() {
		for rank := range now {
			took := 0.3
			if rank == slow {
				took = 0.45
			}
			now[rank] += took
			computing[rank] += took
		}
	}
	meet := func(groupOf func(rank int) int) {
		ends := map[int]float64{}
		for rank, arrives := range now {
			ends[groupOf(rank)] = max(ends[groupOf(rank)], arrives+0.05)
		}
		for rank := range now {
			waiting[rank] += ends[groupOf(rank)] - now[rank]
			now[rank] = ends[groupOf(rank)]
		}
	}
	for range 100 {
		compute()
		meet(func(rank int) int { return rank / tensor })
		compute()
		meet(func(rank int) int { return rank % tensor })
	}

	j := &job{}
	for rank := range now {
		j.works(rank, computing[rank], waiting[rank])
	}
	testkit.Equal(t, "named", named(t, j), []string{"21"})
}

func TestNCCLsOwnTimesSeeIntoGraphs(t *testing.T) {
	j := &job{}
	for rank := range 2 {
		j.works(rank, 0, 0)
		j.busy(rank, "unknown", 95)
	}
	j.put("workload_collective_seconds_total", 0, "", 40)
	j.says(t) // only one rank has them

	j.put("workload_collective_seconds_total", 1, "", 5)
	j.says(t,
		"Straggler: the other ranks wait for rank 1. In 100 s of work it was in collectives for 5.00 s against 40.0 s.")
}

func TestRanksThatDoNotCompareAreNoStragglers(t *testing.T) {
	for name, write := range map[string]func(*job){
		"it never communicates": func(j *job) { j.works(1, 60, 0) },
		"it is of another workload": func(j *job) {
			j.workload = "other"
			j.works(1, 60, 1)
		},
		"it ran for less time": func(j *job) {
			j.put("workload_active_seconds_total", 1, "", 30)
			j.busy(1, "communication", 9)
		},
		"only the other has whole graphs": func(j *job) {
			j.busy(0, "unknown", 50)
			j.works(1, 60, 30)
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := &job{}
			j.works(0, 60, 30)
			write(j)
			j.says(t)
		})
	}
}

func TestALiveStragglerGoesByRecentTimes(t *testing.T) {
	var recent verdict.Recent
	var waited [2]float64
	lineAt := func(second int) string {
		j := &job{}
		for rank, seconds := range waited {
			j.put("workload_active_seconds_total", rank, "", float64(second))
			j.busy(rank, "communication", seconds)
		}
		jobs := j.jobs(t)
		recent.Add(jobs, time.Unix(int64(second), 0))
		return strings.Join(verdict.Lines(verdict.Of(jobs, true), jobs), "\n")
	}

	var lines []string
	for second := range 700 {
		waited[0] += 0.1
		waited[1] += 0.1
		if second > 600 && second <= 630 {
			waited[0] += 0.5
		}
		lines = append(lines, lineAt(second))
	}
	testkit.Equal(t, "before", lines[600], "")
	testkit.Contains(t, lines[630], "wait for rank 1", "In the last 30 s", "3.00 s against 18.0 s")
	testkit.Equal(t, "after", lines[660], "")
}
