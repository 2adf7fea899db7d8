package verdict

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// readers has the families that say something of a rank, in the order in which they are read.
var readers = []struct {
	family string
	read   func(*Rank, totals.Series)
}{
	{"gpu_workload_busy_seconds_total", readBusy},
	{"gpu_workload_collective_seconds_total", func(r *Rank, s totals.Series) { r.AddCollective(s.Value()) }},
	{"gpu_workload_active_seconds_total", func(r *Rank, s totals.Series) { r.Active += s.Value() }},
	{"gpu_workload_quiet_seconds_total", func(r *Rank, s totals.Series) { r.Quiet += s.Value() }},
	{"gpu_workload_since_launch_seconds", func(r *Rank, s totals.Series) { r.noteLaunch(s.Value()) }},
	{"gpu_workload_unfinished_seconds", func(r *Rank, s totals.Series) { r.Unfinished = max(r.Unfinished, s.Value()) }},
	{"gpu_workload_host_state", readHost},
	{"gpu_workload_stall_seconds", func(r *Rank, s totals.Series) { r.Stall = longer(r.Stall, readStall(s)) }},
	{"gpu_workload_longest_stall_seconds", func(r *Rank, s totals.Series) { r.Ended = longer(r.Ended, readStall(s)) }},
	{"gpu_workload_crash_timestamp_seconds", readCrash},
	{"gpu_workload_crash_memory_bytes", readCrashMemory},
	{"gpu_collective_sequence", readSequence},
	{"gpu_communicator_ranks", func(r *Rank, s totals.Series) { r.NoteCommunicator(s.Label("communicator"), s.Value()) }},
}

// Jobs returns one for each workload in some totals, in the order of their names. id is their batch job's, or "".
func Jobs(t totals.Totals, id string) []*Job {
	type rankKey struct{ workload, rank string }
	jobs := map[string]*Job{}
	ranks := map[rankKey]*Rank{}
	rankOf := func(s totals.Series) *Rank {
		key := rankKey{workload: s.Label("workload"), rank: s.Label("rank")}
		if jobs[key.workload] == nil {
			jobs[key.workload] = &Job{ID: id, Workload: key.workload}
		}
		if ranks[key] == nil {
			ranks[key] = &Rank{Name: key.rank}
			jobs[key.workload].Ranks = append(jobs[key.workload].Ranks, ranks[key])
		}
		return ranks[key]
	}

	for _, reader := range readers {
		for s := range t.Each(reader.family) {
			if isPossible := s.Value() >= 0 && !math.IsInf(s.Value(), 0); isPossible {
				reader.read(rankOf(s), s)
			}
		}
	}

	estimated := t.Coverage(gpulog.Kernel, gpulog.Graph).IsEstimated()
	for _, j := range jobs {
		j.Estimated = estimated
		j.Sort()
	}
	return slices.SortedFunc(maps.Values(jobs), func(a, b *Job) int { return cmp.Compare(a.Workload, b.Workload) })
}

func readBusy(r *Rank, s totals.Series) {
	for class := range kernelclass.Classes {
		if s.Label("kind") == class.String() {
			r.AddBusy(class, s.Value())
		}
	}
}

func readHost(r *Rank, s totals.Series) {
	if s.Value() > 0 {
		r.Host = s.Label("state")
		r.HostLine = s.Label("line")
	}
}

func readStall(s totals.Series) *Stall {
	stall := &Stall{
		Seconds:  s.Value(),
		HeldUp:   hang.HeldUp(s.Label("held_up")),
		Suspects: s.Label("suspects"),
		Line:     s.Label("line"),
	}
	kind := s.Label("kind")
	if kind == kernelclass.Communication.String() || kind == kernelclass.Unknown.String() {
		stall.HeldUp = hang.Ranks // one that has ended has only its kind
	}
	return stall
}

// longer takes nil for a, but not for b.
func longer(a, b *Stall) *Stall {
	if a != nil && a.Seconds >= b.Seconds {
		return a
	}
	return b
}

// readCrash keeps the first, if several files have one for the rank.
func readCrash(r *Rank, s totals.Series) {
	at := time.UnixMicro(int64(math.Round(s.Value() * 1e6)))
	if r.Crash == nil || at.Before(r.Crash.Time) {
		r.Crash = &Crash{Time: at, Cause: crash.Cause(s.Label("cause")), Suspects: s.Label("suspects"), Line: s.Label("line")}
	}
}

func readCrashMemory(r *Rank, s totals.Series) {
	if r.Crash == nil {
		return
	}
	switch m := &r.Crash.Memory; s.Label("kind") {
	case "device":
		m.Device = s.Value()
	case "device_peak":
		m.DevicePeak = s.Value()
	case "host":
		m.Host = s.Value()
	case "requested":
		m.Requested = s.Value()
	}
}

func readSequence(r *Rank, s totals.Series) {
	r.NoteCall(Collective{Communicator: s.Label("communicator"), Operation: s.Label("operation")}, uint64(s.Value()))
}

// noteLaunch takes the time since one of the rank's processes last launched.
func (r *Rank) noteLaunch(secondsAgo float64) {
	if !r.Followed || secondsAgo < r.SinceLaunch {
		r.SinceLaunch = secondsAgo
	}
	r.Followed = true
}

// NoteCall takes a sequence number that the rank has called.
func (r *Rank) NoteCall(c Collective, sequence uint64) {
	if r.Called == nil {
		r.Called = map[Collective]uint64{}
	}
	r.Called[c] = max(r.Called[c], sequence)
}

// NoteCommunicator takes the size of one that the rank is in.
func (r *Rank) NoteCommunicator(communicator string, size float64) {
	if r.Communicators == nil {
		r.Communicators = map[string]int{}
	}
	r.Communicators[communicator] = int(min(size, math.MaxInt32))
}
