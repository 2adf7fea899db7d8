package hang_test

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	start  = int64(1000 * time.Second)
	second = int64(time.Second)
)

// rig feeds a watch one record of progress a second.
type rig struct {
	hang.Watch
	process  *gpulog.Process
	classes  *kernelclass.Table
	lines    *stacks.Lines
	now      int64
	reported []time.Duration
	ended    []time.Duration
}

func newRig() *rig {
	p := gpulog.NewProcess(nil)
	return &rig{process: p, classes: kernelclass.NewTable(p, nil), lines: stacks.NewLines(p), now: start}
}

func (r *rig) in(stream uint32, kernel string) gpulog.Unfinished {
	return gpulog.Unfinished{Stream: stream, Name: r.process.Intern(kernel), Launches: 1, State: gpulog.StreamBusy}
}

// standStill lets some seconds pass in which the work does not finish. change may alter each batch.
func (r *rig) standStill(seconds int, change func(*gpulog.Batch), work ...gpulog.Unfinished) {
	since := r.now
	for range seconds {
		r.now += second
		b := &gpulog.Batch{Process: r.process, Status: gpulog.Status{Time: r.now}}
		b.Progress = []gpulog.Progress{{Time: r.now, LastFinish: since}}
		for _, u := range work {
			u.Time = r.now
			u.Since = since
			b.Unfinished = append(b.Unfinished, u)
			b.Progress[0].Oldest = since
		}
		change(b)
		r.add(b)
	}
}

func (r *rig) add(b *gpulog.Batch) {
	r.classes.Add(b)
	r.Add(b, r.classes, r.lines)
	if r.Reported != nil {
		r.reported = append(r.reported, r.Reported.Length())
	}
	if r.Ended != nil {
		r.ended = append(r.ended, r.Ended.Length())
	}
}

func asItIs(*gpulog.Batch)        {}
func threadWaits(b *gpulog.Batch) { b.Progress[0].Waiting = 1 }

func TestAStallIsReportedOnceAndEndsOnce(t *testing.T) {
	r := newRig()
	r.standStill(30, threadWaits, r.in(1, "spin"))
	testkit.Equal(t, "reports", r.reported, []time.Duration{10 * time.Second})
	testkit.Equal(t, "held up", r.Stall.HeldUp, hang.Thread)
	testkit.Equal(t, "suspects", r.Stall.Suspects(), "spin")

	r.standStill(3, asItIs)
	testkit.Equal(t, "ends", r.ended, []time.Duration{30 * time.Second})
	testkit.Equal(t, "is stalled", r.Stall != nil, false)
}

func TestWhatIsNoStall(t *testing.T) {
	for name, change := range map[string]func(*gpulog.Batch){
		"nothing waits for the kernel": asItIs,
		"another stream finishes work": func(b *gpulog.Batch) {
			threadWaits(b)
			b.Progress[0].LastFinish = b.Time
		},
		"the kernel logs": func(b *gpulog.Batch) {
			threadWaits(b)
			b.Logs = []gpulog.Log{{Origin: gpulog.Origin{Segment: 1}}}
		},
		"the stream is not known to be busy": func(b *gpulog.Batch) {
			threadWaits(b)
			b.Unfinished[0].State = gpulog.StreamUnconfirmed
		},
	} {
		r := newRig()
		r.standStill(60, change, r.in(1, "persistent"))
		testkit.Equal(t, name+": reports", len(r.reported), 0)
		testkit.Equal(t, name+": age of the work", r.Oldest(), time.Minute)
	}
}

func TestKernelsThatAlwaysTakeLongAreReportedOnlyAtFirst(t *testing.T) {
	r := newRig()
	for range 5 {
		r.standStill(30, threadWaits, r.in(1, "solve"))
	}
	r.standStill(100, threadWaits, r.in(1, "solve"))
	testkit.Equal(t, "reports", r.reported, []time.Duration{10 * time.Second, time.Minute})
}

func TestALongWaitForRanksDelaysNoLaterReport(t *testing.T) {
	r := newRig()
	r.standStill(60, asItIs, r.in(1, "ncclDevKernel_AllReduce"))
	r.standStill(60, asItIs, r.in(1, "ncclDevKernel_AllReduce"))
	testkit.Equal(t, "reports", r.reported, []time.Duration{10 * time.Second, 10 * time.Second})
}

func TestTheStreamWhoseWorkWasLaunchedFirstIsTheCause(t *testing.T) {
	for first, want := range map[string]hang.HeldUp{"ncclDevKernel_AllReduce": hang.Ranks, "backward": hang.Thread} {
		r := newRig()
		work := []gpulog.Unfinished{r.in(1, "backward"), r.in(2, "ncclDevKernel_AllReduce")}
		for i := range work {
			work[i].Launched = start - 1
			if r.process.Name(work[i].Name) == first {
				work[i].Launched--
			}
		}
		r.standStill(2, threadWaits, work...)
		testkit.Equal(t, "suspects", r.Stall.Suspects(), first)
		testkit.Equal(t, "held up", r.Stall.HeldUp, want)
	}
}

func TestAGraphWithACollectiveHoldsRanksUp(t *testing.T) {
	r := newRig()
	nodes := []gpulog.GraphKernel{{Graph: 2, Name: r.process.Intern("ncclDevKernel_AllReduce"), Nodes: 1}}
	r.add(&gpulog.Batch{Process: r.process, GraphKernels: nodes})
	graph := gpulog.Unfinished{Stream: 1, Kind: gpulog.Graph, Graph: 2, Launches: 1, State: gpulog.StreamBusy}
	r.standStill(2, asItIs, graph)
	testkit.Equal(t, "held up", r.Stall.HeldUp, hang.Ranks)
	testkit.Equal(t, "class", r.Stall.Class(), kernelclass.Unknown)
	testkit.Equal(t, "suspects", r.Stall.Suspects(), "graph 2")
}

func TestAListThatARecordingSplitsIsWhole(t *testing.T) {
	r := newRig()
	for _, kernel := range []string{"a", "b", "c", "d", "e", "f", "g"} {
		u := r.in(1, kernel)
		u.Launches = 2
		r.add(&gpulog.Batch{Process: r.process, Unfinished: []gpulog.Unfinished{u}})
	}
	r.add(&gpulog.Batch{Process: r.process, Progress: []gpulog.Progress{{Time: start}}})
	testkit.Equal(t, "suspects", hang.Describe(r.Streams), "one of 2 × a, 2 × b, 2 × c, 2 × d, 2 × e and 2 more")
}

func TestWhatTheHostDoes(t *testing.T) {
	for want, set := range map[hang.Host]func(p *gpulog.Progress, elapsed int64){
		hang.HostIdle:      func(p *gpulog.Progress, elapsed int64) { p.CPU = elapsed / 10 },
		hang.HostComputing: func(p *gpulog.Progress, elapsed int64) { p.CPU = elapsed },
		hang.HostWriting:   func(p *gpulog.Progress, elapsed int64) { p.Written = uint64(elapsed / 10) },
		hang.HostWaiting: func(p *gpulog.Progress, _ int64) {
			p.Waiting = 1
			p.Oldest = start
		},
		hang.HostUnknown: func(p *gpulog.Progress, _ int64) { p.Measured = min(p.Time, start+6*second) },
	} {
		r := newRig()
		r.standStill(10, func(b *gpulog.Batch) {
			b.Progress[0].Measured = b.Time
			set(&b.Progress[0], b.Time-start)
		})
		testkit.Equal(t, want.String(), r.Host, want)
	}
}

func TestAHostThatSpinsInAFullQueueWaits(t *testing.T) {
	r := newRig()
	full := r.in(1, "stuck")
	full.Behind = 960
	r.standStill(10, func(b *gpulog.Batch) {
		b.Progress[0].Measured = b.Time
		b.Progress[0].CPU = b.Time
	}, full)
	testkit.Equal(t, "host", r.Host, hang.HostWaiting)
}
