package verdict

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
)

// Times is how a rank has spent its time, in seconds.
type Times struct {
	Busy       [kernelclass.Classes]float64
	Collective float64 // in collectives, if NCCL has timed them all
	Active     float64 // from its first launch to its last; 0 if that is not known
	Quiet      float64 // the part of that in long stretches with no work, over its whole life

	// These hold for the rank's whole life, even where the times are of a period.
	TimesCollectives bool // Collective is known
	Communicates     bool
	HasUnknown       bool // it has had work that both computes and communicates, as a graph that was timed whole
}

// AddBusy adds time in which the rank had one class of work on a device.
func (t *Times) AddBusy(class kernelclass.Class, seconds float64) {
	t.Busy[class] += seconds
	if seconds > 0 {
		t.HasUnknown = t.HasUnknown || class == kernelclass.Unknown
		t.Communicates = t.Communicates || t.HasUnknown || class == kernelclass.Communication
	}
}

// AddCollective adds time in collectives, for a rank that times them all.
func (t *Times) AddCollective(seconds float64) {
	t.Collective += seconds
	t.TimesCollectives = true
	t.Communicates = t.Communicates || seconds > 0
}

// Compute returns the busy time that is known to be computing.
func (r *Rank) Compute() float64 { return r.Busy[kernelclass.Compute] }

func (r *Rank) allBusy() float64 {
	var sum float64
	for _, seconds := range r.Busy {
		sum += seconds
	}
	return sum
}

// timesCollectives reports whether NCCL's own times can be compared, which takes them from every rank.
func (j *Job) timesCollectives() bool {
	return !slices.ContainsFunc(j.Numbered(), func(r *Rank) bool { return r.Communicates && !r.TimesCollectives })
}

// Waiting returns the measure of a rank's time in collectives that all of the job's ranks have.
func (j *Job) Waiting() func(*Rank) float64 {
	if j.timesCollectives() {
		return func(r *Rank) float64 { return r.Collective }
	}
	return func(r *Rank) float64 { return r.Busy[kernelclass.Communication] + r.Busy[kernelclass.Unknown] }
}

// WaitingHasGraphs reports whether [Job.Waiting] includes whole graphs, and so some computing.
func (j *Job) WaitingHasGraphs() bool {
	return !j.timesCollectives() && slices.ContainsFunc(j.Ranks, func(r *Rank) bool { return r.HasUnknown })
}

// Snapshot is the times of a job's ranks at one moment, by their names.
type Snapshot map[string]Times

// Snapshot returns the times so far.
func (j *Job) Snapshot() Snapshot {
	snapshot := Snapshot{}
	for _, r := range j.Ranks {
		snapshot[r.Name] = r.Times
	}
	return snapshot
}

// Since leaves in each rank only the times that it has gained in a period, which began with a snapshot.
func (j *Job) Since(earlier Snapshot, period time.Duration) {
	j.Period = period
	for _, r := range j.Ranks {
		before := earlier[r.Name]
		if restarted := r.Active < before.Active; restarted {
			continue
		}
		r.Active -= before.Active
		r.Collective = max(0, r.Collective-before.Collective)
		for class := range r.Busy {
			r.Busy[class] = max(0, r.Busy[class]-before.Busy[class])
		}
	}
}
