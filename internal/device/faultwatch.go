package device

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	// faultWindow is how far apart a fault and its XID can be dated.
	faultWindow = 3 * time.Second
	// faultSeenWithin is how long the library and the reader take to tell of a fault.
	faultSeenWithin = time.Second
	// lateXID is how long after a fault its XID is still waited for, at the end.
	lateXID = time.Second
	// rememberEnded is how long a process that has ended can still be the source of an XID, as the driver cleans up.
	rememberEnded = 10 * time.Second
	// maxEnded bounds the processes that are remembered so.
	maxEnded = 1024
)

// FaultWatch is a gpulog.Sink that keeps what the workloads' records say about XIDs: which processes had a fault, and
// which are known to have had none. Its zero value is ready, and it is safe for several goroutines.
type FaultWatch struct {
	// OneJob says that the workloads are one job, and that other programs' faults are of little concern to it.
	OneJob bool

	mu        sync.Mutex
	running   map[*gpulog.Process]*observed
	ended     []*observed // oldest first
	sawAny    bool        // some process's faults were followed
	forgotAt  time.Time   // when a process was last forgotten early
	lastFault time.Time
	lastXID   time.Time
}

// observed is what a FaultWatch keeps of a process.
type observed struct {
	User
	uuids    []string        // of its devices
	progress gpulog.Progress // the latest
	status   gpulog.Status
	endedAt  time.Time
	faults   map[string]time.Time // the latest, by the device's UUID
}

// Consume implements gpulog.Sink.
func (w *FaultWatch) Consume(b *gpulog.Batch) {
	if b.Process.IsMonitor() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.running == nil {
		w.running = map[*gpulog.Process]*observed{}
	}
	p := cmp.Or(w.running[b.Process], &observed{})
	w.running[b.Process] = p
	p.add(b)

	w.sawAny = w.sawAny || p.isFollowed()
	for _, at := range p.faults {
		if at.After(w.lastFault) {
			w.lastFault = at
		}
	}
	if b.Exit != gpulog.Running {
		delete(w.running, b.Process)
		w.end(p)
	}
}

func (w *FaultWatch) end(p *observed) {
	p.endedAt = time.Now()
	w.ended = slices.DeleteFunc(w.ended, func(p *observed) bool { return time.Since(p.endedAt) > rememberEnded+HoldXID })
	if len(w.ended) == maxEnded {
		w.ended = slices.Delete(w.ended, 0, 1)
		w.forgotAt = p.endedAt
	}
	w.ended = append(w.ended, p)
}

func (p *observed) add(b *gpulog.Batch) {
	source := b.Process
	if p.PID == 0 {
		p.Owner = pods.Owner{Workload: text.Label(source.Workload())}
		p.PID = source.Facts.Int("pid")
		p.Rank = text.Label(source.Rank())
	}
	if len(p.uuids) != len(source.Devices) {
		p.uuids = nil
		for device := range source.Devices {
			p.uuids = append(p.uuids, text.Label(source.UUID(device)))
		}
	}

	p.status = b.Status
	if len(b.Progress) > 0 {
		p.progress = b.Progress[len(b.Progress)-1]
	}
	for _, fault := range b.Faults {
		if fault.Code == gpulog.OutOfMemory { // it raises no XID
			continue
		}
		if p.faults == nil {
			p.faults = map[string]time.Time{}
		}
		p.faults[text.Label(source.UUID(fault.Device))] = time.Unix(0, fault.Time)
	}
}

// isFollowed reports whether a fault of the process would be seen.
func (p *observed) isFollowed() bool {
	return p.progress.Time != 0 && p.status.Capture == gpulog.Capturing
}

// isClearedOf reports whether the process is known to have had no fault by the time of an error. One that was killed is
// not: that may raise an XID too, or may have come before the library learned of a fault.
func (p *observed) isClearedOf(at time.Time) bool {
	if !p.isFollowed() || len(p.faults) > 0 {
		return false
	}
	if p.status.Exit == gpulog.Clean && p.progress.ExitCode == 0 {
		return true
	}
	return time.Unix(0, p.progress.Time).Sub(at) >= faultSeenWithin && p.status.Exit != gpulog.Unclean
}

// mayUse is also true of a process whose devices are not all known.
func (p *observed) mayUse(parts []Part) bool {
	isOurs := func(part Part) bool { return slices.Contains(p.uuids, part.UUID) }
	return !p.isFollowed() || len(p.uuids) == 0 || slices.Contains(p.uuids, "") || slices.ContainsFunc(parts, isOurs)
}

func (p *observed) faultedOn(parts []Part, at time.Time) bool {
	return slices.ContainsFunc(parts, func(part Part) bool { return p.faults[part.UUID].Sub(at).Abs() <= faultWindow })
}

// faultEvidence is what a FaultWatch says of one error.
type faultEvidence struct {
	processes []User // that may have been using the GPU, by pid
	faulted   []User // those of them that had a fault on it then
	cleared   bool   // all of them are known to have had none
}

func (w *FaultWatch) evidenceOf(g *GPU, at time.Time) faultEvidence {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := slices.AppendSeq(slices.Clone(w.ended), maps.Values(w.running))
	slices.SortFunc(all, func(a, b *observed) int { return cmp.Compare(a.PID, b.PID) })

	seen := faultEvidence{cleared: w.sawAny && at.Sub(w.forgotAt) > rememberEnded}
	parts := g.parts()
	for _, p := range all {
		longGone := !p.endedAt.IsZero() && at.Sub(p.endedAt) > rememberEnded
		if longGone || !p.mayUse(parts) {
			continue
		}
		seen.processes = append(seen.processes, p.User)
		seen.cleared = seen.cleared && p.isClearedOf(at)
		if p.faultedOn(parts, at) {
			seen.faulted = append(seen.faulted, p.User)
		}
	}
	return seen
}

func (w *FaultWatch) noteXID(at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastXID = at
}

// AwaitXID waits a moment for the XID of a fault that has just happened, so that a job can end right after a crash.
func (w *FaultWatch) AwaitXID() {
	const pause = 10 * time.Millisecond
	for w.expectsXID() {
		time.Sleep(pause)
	}
}

func (w *FaultWatch) expectsXID() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	age := time.Since(w.lastFault)
	return age >= 0 && age < lateXID && w.lastFault.Sub(w.lastXID) > faultWindow
}
