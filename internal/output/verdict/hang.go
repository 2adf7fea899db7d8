package verdict

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
)

// jobHang is some ranks that are stuck in collectives, and those that they wait for.
type jobHang struct {
	job     *Job
	waiting []*Rank
	absent  []*Rank // none if all that are seen wait

	seconds   float64               // the longest wait
	furthest  map[Collective]uint64 // the highest numbers that the waiting ranks have called
	firstKill time.Time             // of a waiting rank, or zero
}

// Hang returns the verdict on the job's hang, if it has one that is long enough to report.
func (j *Job) Hang() (Verdict, bool) {
	h := j.findHang(hang.ReportAfter.Seconds())
	if h == nil {
		return Verdict{}, false
	}
	return h.verdict(), true
}

// findHang returns nil if no rank has waited for so many seconds.
func (j *Job) findHang(shortest float64) *jobHang {
	ranks := j.Numbered()
	h := &jobHang{job: j, waiting: where(ranks, (*Rank).waitsForRanks), furthest: map[Collective]uint64{}}
	if len(h.waiting) == 0 || longestStall(h.waiting) < shortest {
		return nil
	}

	h.seconds = longestStall(h.waiting)
	for _, r := range h.waiting {
		for collective, sequence := range r.Called {
			h.furthest[collective] = max(h.furthest[collective], sequence)
		}
		if r.wasKilled() && (h.firstKill.IsZero() || r.Crash.Time.Before(h.firstKill)) {
			h.firstKill = r.Crash.Time
		}
	}
	h.absent = h.findAbsent(where(ranks, func(r *Rank) bool { return !r.waitsForRanks() }))
	return h
}

// findAbsent takes the ranks that do not wait. Some of those may have arrived and gone on, or have no part in it.
func (h *jobHang) findAbsent(others []*Rank) []*Rank {
	inUse := map[string]bool{}
	for _, r := range h.waiting {
		for communicator := range r.Communicators {
			inUse[communicator] = true
		}
	}
	peers := where(others, func(r *Rank) bool {
		for communicator := range r.Communicators {
			if inUse[communicator] {
				return true
			}
		}
		return len(inUse) == 0 || len(r.Communicators) == 0
	})

	withEvidence := where(peers, func(r *Rank) bool {
		return r.Stall != nil || h.crashedFirst(r) || len(h.missedBy(r)) > 0
	})
	if len(withEvidence) > 0 {
		return withEvidence
	}
	return peers
}

// missedBy returns the collectives of a rank's communicators in which waiting ranks are ahead of it.
func (h *jobHang) missedBy(r *Rank) []Collective {
	var missed []Collective
	for communicator := range r.Communicators {
		for _, operation := range operations {
			if c := (Collective{Communicator: communicator, Operation: operation}); h.furthest[c] > r.Called[c] {
				missed = append(missed, c)
			}
		}
	}
	slices.SortFunc(missed, compareCollectives)
	return missed
}

// crashedFirst tells a rank whose end caused the hang from one that was killed with the rest.
func (h *jobHang) crashedFirst(r *Rank) bool {
	if !r.wasKilled() {
		return r.Crash != nil
	}
	half := h.seconds / 2
	wasGoing := r.Stall == nil && r.SinceLaunch < half
	return wasGoing && (h.firstKill.IsZero() || h.firstKill.Sub(r.Crash.Time).Seconds() > half)
}

func (h *jobHang) isYoung() bool { return h.seconds < hang.ReportAfter.Seconds() }

// explainsKill reports whether a rank was killed in the hang, which may be nil.
func (h *jobHang) explainsKill(r *Rank) bool { return h != nil && !h.isYoung() && !h.crashedFirst(r) }

// includes reports whether the hang, which may be nil, tells of a rank's stall.
func (h *jobHang) includes(r *Rank) bool {
	return h != nil && r.Name != "" && (r.waitsForRanks() || slices.Contains(h.absent, r))
}
