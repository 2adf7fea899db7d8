// Package steps infers a process's steps from the rhythm of its launches.
//
// The library reports the strata that are launched at regular intervals. Those with intervals of one length form a
// level: a layer, a token, a request. A vote picks the level that is the step (vote.go), and one of its strata counts
// the steps and their time, less pauses (stratum.go, pauses.go). docs/steps.md has the rules in plain words.
package steps

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Watch follows one process.
type Watch struct {
	ranks   *Ranks
	process *gpulog.Process
	devices []*device
	gain    gpulog.Steps
	began   int64
	memory  quota.Account
}

// NewWatch returns the watch of a process. It must be closed.
func (r *Ranks) NewWatch(p *gpulog.Process) *Watch {
	return &Watch{ranks: r, process: p, memory: quota.Account{Use: quota.Processes}}
}

// Gain returns the steps that the last call of Add has added to the process's rank.
func (w *Watch) Gain() gpulog.Steps { return w.gain }

// Began returns when the process's first rhythm began, in Unix nanoseconds. It is 0 until one has been confirmed.
func (w *Watch) Began() int64 { return w.began }

// HasChanged reports whether a rhythm with another number of launches has followed the first.
func (w *Watch) HasChanged() bool {
	return slices.ContainsFunc(w.devices, func(d *device) bool { return d.hasChanged })
}

// Add takes in a batch, the busy time that it added, and the latest time that the process has shown.
func (w *Watch) Add(b *gpulog.Batch, gains []busy.Gain, now int64) {
	w.gain = gpulog.Steps{}
	for _, summed := range b.Steps {
		w.gain.Add(summed)
	}

	for _, d := range w.devices {
		d.load.fade(now)
		d.backlog.watch(b, d.index)
	}
	for _, gain := range gains {
		if gain.Class != kernelclass.Communication { // which may only be waiting for another rank
			w.device(gain.Device).addBusyTime(gain.Nanoseconds)
		}
	}

	for i := range b.Rhythms {
		d := w.device(b.Rhythms[i].Device)
		if d.hasUncounted(b.Rhythms[i].Counter) { // the library's next report begins
			w.count(d)
		}
		d.take(&b.Rhythms[i], stacks.IsInModel(w.process, b.Rhythms[i].Stack), &w.memory)
	}
	for _, d := range w.devices {
		w.count(d)
		if b.Exit != gpulog.Running && d.rank.isPacedBy(d) {
			w.gain.Nanoseconds += d.lastBacklog()
		}
	}
}

// count holds a vote if the device has had news, and adds the steps that follow from it.
func (w *Watch) count(d *device) {
	if !d.hasNews {
		return
	}
	d.vote()
	steps := d.takeSteps()
	d.forgetOldStrata(&w.memory)

	if w.began == 0 {
		w.began = d.began
	}
	if steps.Count > 0 {
		w.gain.Add(d.rank.offer(d, steps, d.leader.last.time))
	}
}

func (w *Watch) device(index uint8) *device {
	for _, d := range w.devices {
		if d.index == index {
			return d
		}
	}
	d := &device{index: index, rank: w.ranks.join(w.process), strata: map[uint32]*stratum{}}
	w.devices = append(w.devices, d)
	w.memory.Force(deviceBytes)
	return d
}

// Close gives back the memory, and lets another process count the rank's steps.
func (w *Watch) Close() {
	for _, d := range w.devices {
		w.ranks.leave(d)
	}
	w.devices = nil
	w.memory.Close()
}
