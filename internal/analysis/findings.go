package analysis

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/lineage"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/memory"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/steps"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/warmup"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Findings are what the analyses know of one process.
//
// To add an analysis, write a package below this one, give it a field here, and call it in add and close. If it
// costs time for each record, or much memory, give it one of the [Needs] too, so that it runs only for outputs that
// read it.
type Findings struct {
	// Now is the latest time that the process's batches have shown, in Unix nanoseconds. Waits are measured by it,
	// so a recording is analysed as it was live.
	Now int64

	Classes  *kernelclass.Table
	Flight   hang.Watch
	Crashes  crash.Watch
	Lines    *stacks.Lines
	Busy     *busy.Meter      // with NeedBusy
	Idle     idle.Meter       // likewise
	Steps    *steps.Watch     // likewise
	WarmUp   warmup.Meter     // with NeedWarmUp, and NeedBusy
	Stacks   stacks.Meter     // with NeedStacks
	Memory   memory.History   // with NeedMemory
	Regions  lineage.Regions  // with NeedRegions
	Launches lineage.Launches // with NeedLaunches

	account quota.Account
}

// processBytes is about what the reader, the stage and the outputs keep for a process that has done little.
const processBytes = 8 << 10

// Needs is a set of the analyses that run only on request. The findings of the others are always there.
type Needs uint

// Each of these fills the field of [Findings] with the same name.
const (
	NeedBusy Needs = 1 << iota
	NeedWarmUp
	NeedStacks
	NeedMemory
	NeedRegions
	NeedLaunches
)

func newFindings(p *gpulog.Process, o Options, timelines *busy.Timelines, ranks *steps.Ranks) *Findings {
	f := &Findings{
		Classes: kernelclass.NewTable(p, o.Communication),
		Lines:   stacks.NewLines(p),
		Busy:    timelines.NewMeter(),
		Steps:   ranks.NewWatch(p),
		account: quota.Account{Use: quota.Processes},
	}
	f.account.Force(processBytes)
	return f
}

// Recovered returns a reported stall that the process has got out of with the batch in hand, or nil. One that a crash
// has ended is none.
func (f *Findings) Recovered() *hang.Stall {
	if f.Crashes.New != nil {
		return nil
	}
	return f.Flight.Ended
}

// close gives back the memory, after the process's last batch.
func (f *Findings) close() {
	f.Lines.Close()
	f.Steps.Close()
	f.WarmUp.Close()
	f.Busy.Close()
	f.Stacks.Close()
	f.Memory.Close()
	f.Regions.Close()
	f.Launches.Close()
	f.account.Close()
}

// add runs the analyses over one batch. Each may use the findings of those before it.
func (f *Findings) add(b *gpulog.Batch, needs Needs) {
	f.Now = max(f.Now, TimeOf(b))
	f.Classes.Add(b)
	f.Flight.Add(b, f.Classes, f.Lines)
	f.Crashes.Add(b, &f.Flight)

	if needs&NeedBusy != 0 {
		f.Busy.Add(b, f.Classes)
		f.Idle.Add(b, f.Busy.AnyGains(), f.Now)
		f.Steps.Add(b, f.Busy.Gains(), f.Now)
	}
	if needs&NeedWarmUp != 0 {
		rhythm := warmup.Rhythm{Began: f.Steps.Began(), Gain: f.Steps.Gain(), Changed: f.Steps.HasChanged()}
		f.WarmUp.Add(b, f.Idle.Stretches(), f.Now, rhythm)
	}
	if needs&NeedStacks != 0 {
		f.Stacks.Add(b)
	}
	if needs&NeedMemory != 0 {
		f.Memory.Add(b.Memory)
	}
	if needs&NeedRegions != 0 {
		f.Regions.Add(b)
	}
	if needs&NeedLaunches != 0 {
		f.Launches.Add(b)
	}
}
