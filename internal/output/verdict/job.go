package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Job is the ranks of one workload in one batch job. Only they are compared with each other. All text is printable.
type Job struct {
	ID        string // "" if it is not known
	Workload  string
	Ranks     []*Rank
	Estimated bool          // light timers estimated the ranks' times
	Period    time.Duration // if not 0, the ranks' times are those of so long before now
}

// Name returns text such as "train.py" or "train.py, job 42".
func (j *Job) Name() string {
	if j.ID == "" {
		return j.Workload
	}
	return j.Workload + ", job " + j.ID
}

// Rank is what is known of a rank, or of the processes that have none. Its times are in seconds.
type Rank struct {
	Name string // "" for none
	Times

	Followed    bool    // its launches are followed, so the next three are known
	SinceLaunch float64 // as of when it was last seen
	Unfinished  float64 // the age of its oldest work in flight
	Host        string  // as in hang.Host; "" while it is unknown
	HostLine    string  // where the host is, if it has stopped launching; or ""

	Stall *Stall // under way, or nil
	Ended *Stall // the longest that was reported and then ended, or nil
	Crash *Crash // the last, or nil

	Called        map[Collective]uint64 // the highest sequence numbers
	Communicators map[string]int        // the sizes of those that it is in
}

// Collective is one operation on one communicator, whose calls all ranks number alike.
type Collective struct{ Communicator, Operation string }

// Stall is a stretch in which a rank finished none of its work.
type Stall struct {
	Seconds  float64
	HeldUp   hang.HeldUp
	Suspects string
	Line     string // that launched them, or ""
}

// Crash is why a process died, or lost its context.
type Crash struct {
	Time     time.Time
	Cause    crash.Cause
	Suspects string // "" for none
	Line     string // that launched them, or ""
	Memory   Memory
}

// Memory is how many bytes a process held at a crash, and asked for. Each is 0 if it is not known.
type Memory struct{ Device, DevicePeak, Host, Requested float64 }

// UsesDevice is false for a launcher, which may well have a rank from its own launcher.
func (r *Rank) UsesDevice() bool {
	return r.allBusy() > 0 || r.Followed || r.Stall != nil || r.Crash != nil
}

// waitsForRanks reports whether the rank is stuck in a collective.
func (r *Rank) waitsForRanks() bool { return r.Stall != nil && r.Stall.HeldUp == hang.Ranks }

func (r *Rank) wasKilled() bool { return r.Crash != nil && r.Crash.Cause == crash.Killed }

// Numbered returns the ranks without the processes that have none.
func (j *Job) Numbered() []*Rank {
	return where(j.Ranks, func(r *Rank) bool { return r.Name != "" })
}

// Sort puts the ranks in order, so that the same input gives the same verdicts.
func (j *Job) Sort() {
	slices.SortFunc(j.Ranks, func(a, b *Rank) int { return phrase.CompareNumerals(a.Name, b.Name) })
}

// subject names some ranks in a sentence. Processes without a rank go by their workload.
func (j *Job) subject(ranks ...*Rank) string {
	if len(ranks) == 1 && ranks[0].Name == "" {
		return cmp.Or(j.Workload, "the process")
	}
	return phrase.Ranks(Names(ranks))
}

// Names returns those of some ranks.
func Names(ranks []*Rank) []string {
	names := make([]string, len(ranks))
	for i, r := range ranks {
		names[i] = r.Name
	}
	return names
}

// where returns the ranks that pass a test, in a new slice.
func where(ranks []*Rank, test func(*Rank) bool) []*Rank {
	return slices.DeleteFunc(slices.Clone(ranks), func(r *Rank) bool { return !test(r) })
}

// groupBy puts the ranks with the same key together. The groups are in the order of their first ranks.
func groupBy[K comparable](ranks []*Rank, keyOf func(*Rank) K) [][]*Rank {
	var groups [][]*Rank
	places := map[K]int{}
	for _, r := range ranks {
		key := keyOf(r)
		place, known := places[key]
		if !known {
			place = len(groups)
			places[key] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], r)
	}
	return groups
}

// largestGroup returns the first of the groups with the most ranks.
func largestGroup(groups [][]*Rank) []*Rank {
	return slices.MaxFunc(groups, func(a, b []*Rank) int { return cmp.Compare(len(a), len(b)) })
}

// smallestAndLargest returns two different groups, unless there is only one.
func smallestAndLargest(groups [][]*Rank) (few, many []*Rank) {
	slices.SortStableFunc(groups, func(a, b []*Rank) int { return cmp.Compare(len(a), len(b)) })
	return groups[0], groups[len(groups)-1]
}

func valuesOf(ranks []*Rank, value func(*Rank) float64) []float64 {
	values := make([]float64, len(ranks))
	for i, r := range ranks {
		values[i] = value(r)
	}
	return values
}

func medianOf(ranks []*Rank, value func(*Rank) float64) float64 {
	return totals.Median(valuesOf(ranks, value))
}

// longestStall takes ranks that all have one.
func longestStall(ranks []*Rank) float64 {
	return slices.Max(valuesOf(ranks, func(r *Rank) float64 { return r.Stall.Seconds }))
}
