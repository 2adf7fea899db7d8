package steps

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	// A model has fewer layers than this, and a layer fewer launches.
	mostLayers        = 160
	mostLayerLaunches = 512
	// fewestModelVotes is how many strata a model launches just once, outside its layers. Logging has fewer.
	fewestModelVotes = 6
	// A level with so many times the votes of a shorter one is the step, whatever the shorter one holds.
	outvotedBy = 8

	// A rhythm is confirmed by so many intervals, and so much time in which no stratum is new.
	fewestIntervals = 3
	shortestRhythm  = time.Second
)

// level is the regular strata whose intervals have one length. Each is a vote.
type level struct {
	strata []*stratum
	middle *stratum // by its number of intervals

	graphs, kernels, uploads, downloads int
	outsideModel                        bool // some of its waits or copies are
}

// levelsOf returns the levels from the shortest to the longest.
func levelsOf(strata []*stratum) []*level {
	slices.SortFunc(strata, func(a, b *stratum) int {
		return cmp.Or(cmp.Compare(a.usual, b.usual), cmp.Compare(a.counter, b.counter))
	})
	var levels []*level
	for len(strata) > 0 {
		size := 1
		for size < len(strata) && areAlike(strata[0].usual, strata[size].usual) {
			size++
		}
		levels = append(levels, newLevel(strata[:size]))
		strata = strata[size:]
	}
	return levels
}

func newLevel(strata []*stratum) *level {
	l := &level{strata: strata}
	l.middle = l.median(func(s *stratum) float64 { return s.recent.alike })
	l.outsideModel = slices.ContainsFunc(strata, (*stratum).meetsHostOutsideModel)
	for _, s := range strata {
		switch {
		case s.kind == gpulog.Graph:
			l.graphs++
		case s.kind == gpulog.Kernel:
			l.kernels++
		case s.direction == gpulog.HostToDevice:
			l.uploads++
		case s.direction == gpulog.DeviceToHost:
			l.downloads++
		}
	}
	return l
}

// median returns the middle stratum by some figure, and of two the one with the higher.
func (l *level) median(figure func(*stratum) float64) *stratum {
	sorted := slices.Clone(l.strata)
	slices.SortStableFunc(sorted, func(a, b *stratum) int { return cmp.Compare(figure(a), figure(b)) })
	return sorted[len(sorted)/2]
}

func (l *level) votes() int { return len(l.strata) }

// stepAmong returns the shortest level that is more than a part of a longer one, or nil.
func stepAmong(levels []*level) *level {
	for i, l := range levels {
		if l.computes() && !slices.ContainsFunc(levels[i+1:], l.isPartOf) {
			return l
		}
	}
	return nil
}

// computes tells work from the loading or saving of a model, and from one kernel that is launched over and over.
func (l *level) computes() bool {
	onlyLoads := l.downloads == 0 && l.uploads >= l.kernels
	onlyRepeats := l.middle.usual == 1 && !l.middle.waits()
	return l.graphs > 0 || l.kernels > 0 && !onlyLoads && !onlyRepeats
}

func (l *level) meetsHost() bool { return l.middle.waits() || l.middle.isFed() }

// mayBeLayer reports a level that has none of the marks of a step. A layer meets the host too if it routes to experts,
// or if its weights are kept there.
func (l *level) mayBeLayer() bool {
	switch {
	case l.graphs > 0:
		return false
	case l.meetsHost():
		return !l.outsideModel
	default:
		return l.middle.usual < mostLayerLaunches
	}
}

func (l *level) isPartOf(longer *level) bool {
	switch {
	case l.middle.recent.alikeLaunches < regularShareOfLaunches*longer.middle.usual: // all of it fits in one of those
		return true
	case l.graphs > 0:
		return false
	case !l.mayBeLayer():
		return longer.votes() >= outvotedBy*l.votes()
	case l.breaksOften() || l.meetsHost():
		return longer.votes() >= min(l.votes(), fewestModelVotes)
	default:
		return longer.votes() >= l.votes() && longer.middle.usual <= mostLayers*l.middle.usual
	}
}

// breaksOften reports a level with as many breaks as the layers of a model have.
func (l *level) breaksOften() bool { return mostLayers*l.middle.recent.broken >= l.middle.recent.alike }

// isConfirmed reports whether the level has lasted too long for start-up, autotuning, or the layers of one slow step.
func (l *level) isConfirmed() bool {
	t := &l.middle.recent
	hasSettled := l.middle.settled >= max(float64(shortestRhythm), 2*t.meanNanoseconds())
	if !hasSettled || t.alike < fewestIntervals {
		return false
	}
	outlastsLayers := t.alike >= mostLayers && !l.breaksOften() || t.alike >= (fewestIntervals+1)*mostLayers
	return !l.mayBeLayer() || outlastsLayers
}

// typical returns a stratum that has had as many intervals as most, since the last election.
func (l *level) typical() *stratum {
	return l.median(func(s *stratum) float64 { return s.sinceElection })
}

// agreesWith reports whether a stratum has had about that many. One that depends on a size may have missed steps.
func (l *level) agreesWith(s *stratum) bool {
	const (
		outOfPhase = 2
		tolerance  = 0.005
	)
	typical := l.typical().sinceElection
	return math.Abs(s.sinceElection-typical) <= outOfPhase+tolerance*typical
}

// began returns when most of its strata had their rhythm.
func (l *level) began() int64 {
	return l.median(func(s *stratum) float64 { return float64(s.began) }).began
}
