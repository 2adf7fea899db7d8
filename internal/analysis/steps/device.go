package steps

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// maxStrata bounds the time of a vote. The library reports at most a quarter as many at once.
	maxStrata = 1024

	mapEntryBytes = 48
	stratumBytes  = int(unsafe.Sizeof(stratum{})) + mapEntryBytes
	deviceBytes   = int(unsafe.Sizeof(device{})+unsafe.Sizeof(rank{})) + mapEntryBytes
)

// device follows what a process launches on one device.
type device struct {
	index   uint8
	rank    *rank
	load    load
	busy    int64 // nanoseconds so far
	backlog backlog

	strata  map[uint32]*stratum // by the id of their counters
	latest  moment              // of any record
	hasNews bool                // since the last vote

	leader *stratum // it counts the steps; nil while there is no rhythm
	began  int64    // when the first rhythm did, or 0

	firstUsual float64 // the launches in a step of that
	hasChanged bool    // to a rhythm with another number
}

// moment is that of a launch.
type moment struct {
	time     int64
	position uint32 // among the device's launches; it wraps round
}

// launchesSince returns how many lie between two moments, or 0 if the other is the later.
func (m moment) launchesSince(earlier moment) float64 {
	return float64(max(0, int32(m.position-earlier.position)))
}

func (d *device) addBusyTime(nanoseconds int64) {
	d.busy += nanoseconds
	d.load.nanoseconds += float64(nanoseconds)
	d.rank.weigh(d)
}

// hasUncounted reports whether a stratum has had a record since the last vote.
func (d *device) hasUncounted(counter uint32) bool {
	s := d.strata[counter]
	return s != nil && s.hasNews
}

func (d *device) take(r *gpulog.Rhythm, inModel bool, memory *quota.Account) {
	s := d.strata[r.Counter]
	if s == nil {
		if len(d.strata) >= maxStrata || !memory.TakeShare(stratumBytes) {
			quota.Shed(quota.Processes, 1)
			return
		}
		s = &stratum{counter: r.Counter}
		d.strata[r.Counter] = s
	}
	s.take(r, inModel, d)

	if !d.hasNews || s.last.time > d.latest.time {
		d.latest = s.last
	}
	d.hasNews = true
}

// vote finds the step's level, and the stratum that is to count it.
func (d *device) vote() {
	var regular []*stratum
	for _, s := range d.strata {
		if s.isRegular(d.isAtLeadersLevel(s)) && !s.hasStopped(d.latest) {
			regular = append(regular, s)
		}
		s.hasNews = false
	}
	d.hasNews = false

	winner := stepAmong(levelsOf(regular))
	switch {
	case winner != nil && slices.Contains(winner.strata, d.leader):
		if !winner.agreesWith(d.leader) {
			d.elect(winner)
		}
	case winner != nil && winner.isConfirmed():
		d.elect(winner)
	case !slices.Contains(regular, d.leader):
		d.leader = nil
	}
}

func (d *device) isAtLeadersLevel(s *stratum) bool {
	return d.leader != nil && areAlike(s.usual, d.leader.usual)
}

func (d *device) elect(winner *level) {
	d.leader = winner.typical()
	if d.began == 0 {
		d.began = winner.began()
		d.firstUsual = d.leader.usual
	}
	if !areAlike(d.leader.usual, d.firstUsual) {
		d.hasChanged = true
	}
	for _, s := range d.strata {
		s.sinceElection = 0
	}
}

// takeSteps returns those that the leader has had. Every stratum holds on to its own until then, so that a rhythm is
// counted from its beginning, and none are lost when the leader changes.
func (d *device) takeSteps() gpulog.Steps {
	if d.leader == nil || d.leader.uncounted.Count == 0 {
		return gpulog.Steps{}
	}
	steps := d.leader.uncounted
	for _, s := range d.strata {
		s.uncounted = gpulog.Steps{}
	}
	return steps
}

// lastBacklog returns the time that the last steps still took after their launches, once the process has ended.
func (d *device) lastBacklog() int64 {
	if d.leader == nil {
		return 0
	}
	step := d.leader.recent.meanNanoseconds()
	return d.backlog.beyond(step, d.leader.last.time, d.leader.last.time+int64(2*step)+launchSlack)
}

// forgetOldStrata makes room for new ones.
func (d *device) forgetOldStrata(memory *quota.Account) {
	before := len(d.strata)
	if before < maxStrata/2 {
		return
	}
	maps.DeleteFunc(d.strata, func(_ uint32, s *stratum) bool { return s.hasStopped(d.latest) })
	memory.Give((before - len(d.strata)) * stratumBytes)
}
