package steps

import (
	"fmt"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// The rules are tested in test/agent, with the library's own code making the records.

const stepsInAReport = 50

// report returns half a second of steps, each of which launches some strata once.
func report(p *gpulog.Process, number int, firstCounter, strata uint32) *gpulog.Batch {
	const period = int64(500 * time.Millisecond)
	b := &gpulog.Batch{Process: p}
	for i := range strata {
		b.Rhythms = append(b.Rhythms, gpulog.Rhythm{
			End: int64(number+2) * period, Began: period, LastNew: 1,
			Alike: stepsInAReport, Waited: stepsInAReport, AlikeLaunches: stepsInAReport * strata, AlikeNanoseconds: period,
			Usual: strata, Position: uint32(number+1) * stepsInAReport * strata, Counter: firstCounter + i,
		})
	}
	return b
}

func TestStrataThatHaveStoppedAreForgotten(t *testing.T) {
	const reports, strata = 400, 100
	var ranks Ranks
	p := gpulog.NewProcess(gpulog.Facts{})
	w := ranks.NewWatch(p)
	var steps uint64
	for number := range reports {
		w.Add(report(p, number, uint32(number/20*strata), strata), nil, 0)
		steps += w.Gain().Count
	}
	testkit.Equal(t, "steps", steps, reports*stepsInAReport)
	testkit.Equal(t, "strata are bounded", len(w.devices[0].strata) <= maxStrata, true)

	w.Close()
	testkit.Equal(t, "ranks", len(ranks.byKey), 0)
}

// BenchmarkVote gives the cost of one report, of which a process makes two a second.
func BenchmarkVote(b *testing.B) {
	for _, strata := range []uint32{16, 256} {
		b.Run(fmt.Sprint(strata, " strata"), func(b *testing.B) {
			p := gpulog.NewProcess(gpulog.Facts{})
			w := new(Ranks).NewWatch(p)
			defer w.Close()
			for number := 0; b.Loop(); number++ {
				w.Add(report(p, number, 1, strata), nil, 0)
			}
		})
	}
}
