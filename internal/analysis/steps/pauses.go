package steps

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	// An interval is slow if it takes so many steps' time, and at least one of the next two.
	slowerBy   = 10
	slowAlike  = time.Second
	slowBroken = 200 * time.Millisecond

	// A slow interval that is alike is a stall, and part of the steps, if another came within so many steps.
	stallsWithin = 64
	// Unless they all are slow, a stall takes at most this long.
	longestStall = 30 * time.Second

	// fewLaunches is how many a break may add, or else as many as a step has, and still be no other work.
	fewLaunches = 32
)

// paced is what is left of a record's intervals without its pauses.
type paced struct {
	all              gpulog.Steps
	alikeNanoseconds int64
	workInPauses     int64 // at most; in nanoseconds
}

// withoutPauses leaves out an evaluation, a checkpoint, or a server's wait for a request.
func (s *stratum) withoutPauses(r *gpulog.Rhythm, d *device) paced {
	alike := gpulog.Steps{Count: uint64(r.Alike), Nanoseconds: r.AlikeNanoseconds}
	broken := gpulog.Steps{Count: uint64(r.Broken), Nanoseconds: r.BrokenNanoseconds}
	whole := alike.Nanoseconds + broken.Nanoseconds
	longest := min(r.Longest, alike.Nanoseconds)
	step := s.meanStep(alike, longest)

	// A host that has run ahead waits while the device catches up, and that is the time of its steps.
	busy := d.busy - s.busy
	wasCatchingUp := func(nanoseconds int64) bool { return whole-busy < nanoseconds/2 }
	isSlow := func(nanoseconds int64, least time.Duration) bool {
		return step > 0 && float64(nanoseconds) > max(slowerBy*step, float64(least))
	}

	var paused int64
	if alike.Count > 0 && isSlow(longest, slowAlike) && !wasCatchingUp(longest) {
		alike.Count--
		alike.Nanoseconds -= longest
		recurring := s.stalls.add(longest, r.Alike)
		alike.Add(recurring)
		if recurring.Count == 0 {
			paused = longest
		}
	} else {
		s.stalls.stepsSince += float64(r.Alike)
	}

	delay := broken.Nanoseconds - int64(float64(broken.Count)*step)
	hasSlowBreak := isSlow(delay/int64(max(1, broken.Count)), slowBroken) || isSlow(delay, slowAlike)
	if hasSlowBreak && (holdsOtherWork(r) || !wasCatchingUp(delay)) {
		paused += broken.Nanoseconds
		broken = gpulog.Steps{}
	}

	left := paced{all: alike, alikeNanoseconds: alike.Nanoseconds}
	left.all.Add(broken)
	if paused > 0 {
		left.all.Nanoseconds += min(paused, d.backlog.beyond(step, s.last.time, r.End))
		left.workInPauses = min(paused, max(0, busy-left.all.Nanoseconds))
	}
	return left
}

// meanStep returns the nanoseconds of the recent intervals, or with no past those of the ones in hand but the slowest.
// It is 0 if there is nothing to go by.
func (s *stratum) meanStep(alike gpulog.Steps, longest int64) float64 {
	if s.recent.steps > 0 {
		return s.recent.meanNanoseconds()
	}
	if alike.Count < 2 {
		return 0
	}
	return float64(alike.Nanoseconds-longest) / float64(alike.Count-1)
}

func holdsOtherWork(r *gpulog.Rhythm) bool {
	usual := float64(r.Usual)
	return float64(r.BrokenLaunches)/max(1, float64(r.Broken))-usual > max(fewLaunches, usual)
}

// stalls tells the slow intervals that keep coming, as with a data loader that delivers in bursts, from pauses.
type stalls struct {
	seen       bool
	stepsSince float64      // the last
	leftOut    gpulog.Steps // the last, if it was taken for a pause
}

// add takes a slow interval, somewhere among some steps. If it is a stall, add returns it, with the one before if that
// has been left out.
func (s *stalls) add(nanoseconds int64, among uint32) gpulog.Steps {
	onEachSide := float64(among-1) / 2
	between := s.stepsSince + onEachSide
	recurs := s.seen && between < stallsWithin && (nanoseconds <= int64(longestStall) || between == 0)
	slow := gpulog.Steps{Count: 1, Nanoseconds: nanoseconds}
	earlier := s.leftOut

	*s = stalls{seen: true, stepsSince: onEachSide}
	if !recurs {
		s.leftOut = slow
		return gpulog.Steps{}
	}
	if earlier.Nanoseconds <= 2*nanoseconds { // or else it was a pause after all
		slow.Add(earlier)
	}
	return slow
}
