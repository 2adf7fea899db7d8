package steps

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	// A stratum has stopped when the device has gone on without it for so long, and for so many of its intervals.
	stoppedAfter          = 2 * time.Second
	stoppedAfterIntervals = 4

	// A tally is halved when it has this many intervals, and this much time.
	longTallyIntervals = 1024
	longTallyTime      = 8 * time.Second

	// The least shares that a regular stratum's alike intervals have: of its intervals, launches and time.
	regularShareOfIntervals = 2.0 / 3
	regularShareOfLaunches  = 0.6
	regularShareOfTime      = 0.5
	// mostly is the share of a stratum's intervals from which they are said to hold something.
	mostly = 0.75
)

// stratum follows one that the library has found regular.
type stratum struct {
	counter   uint32
	kind      gpulog.WorkKind
	direction gpulog.Direction
	hasNews   bool // since the last vote

	usual float64 // launches in an interval; 0 before its first record
	began int64   // when that became usual
	last  moment
	busy  int64 // the device's time, as of its last record

	recent  tally
	lastNew int64   // when any stratum was last launched for the first time
	settled float64 // the nanoseconds of its intervals since then, less pauses
	stalls  stalls

	uncounted     gpulog.Steps
	sinceElection float64 // intervals
}

// tally has sums over intervals.
type tally struct {
	alike, broken float64
	waited, fed   float64
	inModel       float64 // those that last met the host inside a model

	launches, alikeLaunches float64

	steps, stepTime float64 // the intervals that were no pauses, and their nanoseconds
	alikeTime       float64 // likewise
	workInPauses    float64 // nanoseconds
}

func (t *tally) meanNanoseconds() float64 { return t.stepTime / max(1, t.steps) }

func (t *tally) halveIfLong() {
	if t.steps < longTallyIntervals || t.stepTime < float64(longTallyTime) {
		return
	}
	for _, sum := range []*float64{
		&t.alike, &t.broken, &t.waited, &t.fed, &t.inModel, &t.launches, &t.alikeLaunches,
		&t.steps, &t.stepTime, &t.alikeTime, &t.workInPauses,
	} {
		*sum /= 2
	}
}

func (s *stratum) take(record *gpulog.Rhythm, inModel bool, d *device) {
	r := *record
	end := moment{time: r.End, position: r.Position}
	if s.beginsAnew(&r, d) {
		*s = stratum{counter: r.Counter, kind: r.Kind, direction: r.Direction, busy: d.busy}
		s.last = moment{time: r.End - r.AlikeNanoseconds, position: r.Position - r.AlikeLaunches}
		s.recent.broken = float64(max(1, r.Broken) - 1) // the first interval is like no other

		// Their time is left out, since some of it led up to the rhythm.
		r.Broken = 0
		r.BrokenNanoseconds = 0
	}

	paced := s.withoutPauses(&r, d)
	t := &s.recent
	t.halveIfLong()
	t.alike += float64(r.Alike)
	t.broken += float64(r.Broken)
	t.waited += float64(r.Waited)
	t.fed += float64(r.Fed)
	if inModel {
		t.inModel += float64(r.Alike)
	}
	t.launches += end.launchesSince(s.last)
	t.alikeLaunches += float64(r.AlikeLaunches)
	t.steps += float64(paced.all.Count)
	t.stepTime += float64(paced.all.Nanoseconds)
	t.alikeTime += float64(paced.alikeNanoseconds)
	t.workInPauses += float64(paced.workInPauses)

	s.settled += float64(paced.all.Nanoseconds)
	if r.LastNew != s.lastNew {
		s.lastNew = r.LastNew
		s.settled = float64(min(paced.all.Nanoseconds, max(0, r.End-r.LastNew)))
	}
	if !areAlike(s.usual, float64(r.Usual)) {
		s.began = r.Began
	}

	s.uncounted.Add(paced.all)
	s.sinceElection += float64(r.Alike) + float64(r.Broken)
	s.usual = float64(r.Usual)
	s.last = end
	s.busy = d.busy
	s.hasNews = true
}

// beginsAnew reports a record to which the stratum's past is no guide.
func (s *stratum) beginsAnew(r *gpulog.Rhythm, d *device) bool {
	if s.usual == 0 {
		return true
	}
	if s == d.leader { // a server's steps come in many lengths
		return false
	}
	resumed := moment{time: r.End - r.AlikeNanoseconds, position: r.Position - r.AlikeLaunches}
	usual := float64(r.Usual)
	return s.hasStopped(resumed) || usual > 2*s.usual || s.usual > 2*usual
}

func (s *stratum) hasStopped(now moment) bool {
	return now.time-s.last.time > int64(stoppedAfter) && now.launchesSince(s.last) > stoppedAfterIntervals*s.usual
}

// isRegular reports whether alike intervals make up most of what the device does. Half as much keeps a rhythm going.
func (s *stratum) isRegular(inRhythm bool) bool {
	leeway := 1.0
	if inRhythm {
		leeway = 2
	}
	t := &s.recent
	repeats := t.alike > 0 && leeway*t.alike >= regularShareOfIntervals*(t.alike+t.broken)
	fillsLaunches := leeway*t.alikeLaunches >= regularShareOfLaunches*t.launches
	fillsTime := leeway*t.alikeTime >= regularShareOfTime*(t.stepTime+t.workInPauses)

	// The host's time says little where it does not wait, since it may run ahead.
	switch {
	case s.waits():
		return repeats && fillsTime
	case s.kind == gpulog.Graph:
		return repeats && (fillsLaunches || fillsTime)
	default:
		return repeats && fillsLaunches
	}
}

func (s *stratum) waits() bool { return s.recent.waited >= mostly*s.recent.alike }
func (s *stratum) isFed() bool { return s.recent.fed >= mostly*s.recent.alike }

// meetsHostOutsideModel reports whether it mostly follows a wait or a copy that is not part of a model's pass.
func (s *stratum) meetsHostOutsideModel() bool { return 2*s.recent.inModel < s.recent.alike }

// areAlike compares two lengths of intervals, as the library does.
func areAlike(a, b float64) bool {
	const tolerance = 1 + 1.0/8
	return max(a, b) <= tolerance*min(a, b)
}
