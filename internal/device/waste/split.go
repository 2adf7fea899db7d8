package waste

import (
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// state is what a GPU's time went to.
type state string

const (
	unallocated state = "unallocated"
	idle        state = "idle" // it has an owner, who left it unused
	active      state = "active"
	unhealthy   state = "unhealthy"
	unknown     state = "unknown"
)

// entry is a part of one GPU's interval.
type entry struct {
	owner  owner
	state  state
	share  float64 // those of a GPU add up to 1
	tensor float64 // tensor activity, as a share of the GPU's tensor cores
}

// weights says in what proportion owners share something. Each is above 0.
type weights map[owner]float64

// divide appends an entry for each owner, which add up to the given one.
func (w weights) divide(entries []entry, whole entry) []entry {
	if whole.share <= 0 {
		return entries
	}
	var sum float64
	for _, weight := range w {
		sum += weight
	}
	for o, weight := range w {
		part := weight / sum
		entries = append(entries, entry{owner: o, state: whole.state, share: whole.share * part, tensor: whole.tensor * part})
	}
	return entries
}

// contextBytes is more memory than a device with no process has in use, and about the least that CUDA takes.
const contextBytes = 128 << 20

// splitter divides one GPU's interval by state and owner.
type splitter struct {
	labels   PodLabels
	coverage pods.Coverage
	before   map[string]weights // the users of each partition at the interval's start, by UUID
	after    map[string]weights // and at its end
	entries  []entry
}

func (s *splitter) split(p *partition) {
	users, workers := s.usersOf(p)
	s.after[p.uuid] = users
	restState, restOwners := s.unusedTime(p, users)

	if math.IsNaN(p.activity) {
		if len(users) > 0 || restState == idle {
			restState = unknown
			restOwners = firstOf(users, restOwners)
		}
		s.entries = restOwners.divide(s.entries, entry{state: restState, share: p.size})
		return
	}

	work := entry{state: active, share: p.size * p.activity}
	if !math.IsNaN(p.tensor) {
		work.tensor = p.tensor
	}
	// A job that ended within the interval is no longer shown, but the work was its own.
	workers = firstOf(workers, users, s.before[p.uuid], weights{unseen: 1})
	s.entries = workers.divide(s.entries, work)
	s.entries = restOwners.divide(s.entries, entry{state: restState, share: p.size - work.share})
}

// firstOf returns the first that has any owner.
func firstOf(choices ...weights) weights {
	return choices[slices.IndexFunc(choices, func(w weights) bool { return len(w) > 0 })]
}

// usersOf returns a partition's holders by their number of shares, or if it has none the owners of its processes.
// Workers are the same by their processes' utilization, and are nil if that is not known for all.
func (s *splitter) usersOf(p *partition) (users, workers weights) {
	holders := withoutPodsOfJobs(p.allocations)
	users = weights{}
	for _, a := range holders {
		users[s.labels.ownerOf(a)]++
	}
	if len(holders) > 0 {
		return users, byUtilization(p.usage, func(process pods.Owner) (owner, bool) { return s.holderOf(holders, process) })
	}

	for _, u := range p.usage {
		users[ownerOfProcesses(u.Owner)] = 1
	}
	return users, byUtilization(p.usage, func(process pods.Owner) (owner, bool) { return ownerOfProcesses(process), true })
}

// withoutPodsOfJobs is for a batch scheduler that runs in a pod. Its jobs are the users then.
func withoutPodsOfJobs(allocations []pods.Allocation) []pods.Allocation {
	if !slices.ContainsFunc(allocations, func(a pods.Allocation) bool { return a.Job != "" }) {
		return allocations
	}
	return slices.DeleteFunc(slices.Clone(allocations), func(a pods.Allocation) bool { return a.Job == "" })
}

func (s *splitter) holderOf(holders []pods.Allocation, process pods.Owner) (owner, bool) {
	for _, a := range holders {
		inJob := a.Job != "" && a.Job == process.Job
		inPod := a.Pod != "" && a.Pod == process.Pod && a.Namespace == process.Namespace
		if inJob || inPod {
			return s.labels.ownerOf(a), true
		}
	}
	return nobody, false
}

func byUtilization(usage []device.Usage, ownerOf func(pods.Owner) (owner, bool)) weights {
	workers := weights{}
	for _, u := range usage {
		utilization, measured := u.Values[device.ProcessUtilization]
		if measured && utilization == 0 {
			continue
		}
		o, found := ownerOf(u.Owner)
		if !measured || !found {
			return nil
		}
		workers[o] += utilization
	}
	return workers
}

// unusedTime says what the time is in which a partition does no work, and whose.
func (s *splitter) unusedTime(p *partition, users weights) (state, weights) {
	switch {
	case len(p.allocations) > 0:
		return idle, users
	case s.coverage == pods.Complete: // the scheduler can give it out, whatever runs on it
		return unallocated, weights{nobody: 1}
	case s.coverage == pods.Partial:
		return unknown, weights{nobody: 1}
	case len(users) > 0:
		return idle, users
	case p.memoryBytes >= contextBytes: // a container may hide other programs' processes, but not their memory
		return idle, weights{unseen: 1}
	case math.IsNaN(p.memoryBytes): // as under MIG, without the right to see the instances
		return unknown, weights{nobody: 1}
	default:
		return unallocated, weights{nobody: 1}
	}
}
