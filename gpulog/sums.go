package gpulog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// sums is what a [Recorder] has folded and not yet written, but for the own totals of the processes that run.
type sums struct {
	pending bool  // a batch has been folded
	time    int64 // of the latest
	room    *room
	pools   pools
	ended   []*stream
	byEnd   map[endKey]*stream // those of ended that stand for others too
}

// endKey is what processes must share to be written as one when they have ended.
type endKey struct {
	poolKey
	monitor string
	devices string
	capture Capture
	exit    Exit
}

// The sums take as much memory as the recording's cap, within these bounds. In the file they take about half of that.
const (
	minSumsBytes = 4 << 20
	maxSumsBytes = 32 << 20
)

func newSums(maxBytes int64) sums {
	limit := min(max(cmp.Or(maxBytes, maxSumsBytes), minSumsBytes), maxSumsBytes)
	r := &room{limit: int(limit), account: quota.Account{Use: quota.Recording}}
	return sums{room: r, pools: pools{room: r}}
}

func (u *sums) add(s *stream, b *Batch, busyApart bool) {
	u.pending = true
	u.time = max(u.time, b.Time)
	if s.totals.from == nil {
		s.totals.from = &member{source: b.Process, own: &s.totals, pools: &u.pools}
		s.totals.take(streamBytes)
	}

	s.totals.from.busyApart = busyApart
	s.totals.add(b)
	u.room.update()
}

// end takes over the stream of a process that has ended. It reports whether it keeps the stream, and so its id.
func (u *sums) end(s *stream) (kept bool) {
	*s.totals.from = member{} // so that nothing holds on to the process's names
	if !s.hadIncident() || u.room.left < forNames {
		s.totals.Unfinished = nil
	}
	s.process = s.ownDictionary()
	s.keepOnlySuspectsNames()
	s.keepOnlyLastStacks(s.hadIncident() && u.room.left == forBuckets)

	// A stream that has begun in the file must end there, and names cannot move to another process.
	usesNames := len(s.totals.Readings)+len(s.totals.XIDs) > 0
	if s.sentProcess || usesNames || s.hadIncident() && u.room.left >= forNames {
		u.ended = append(u.ended, s)
		return true
	}

	key := endKeyOf(s)
	if u.byEnd[key] == nil && u.room.left < forNames {
		u.room.shed++
		key = endKey{poolKey: poolKey{workload: Other}, monitor: key.monitor, capture: key.capture, exit: key.exit}
		s.process = NewProcess(Facts{"GPULOG_WORKLOAD": Other, monitorFact: key.monitor})
	}
	if first := u.byEnd[key]; first != nil {
		first.status.Others += 1 + s.status.Others
		first.totals.add(&s.totals.Batch)
		s.totals.clear()
		return false
	}

	if u.byEnd == nil {
		u.byEnd = map[endKey]*stream{}
	}
	u.byEnd[key] = s
	u.ended = append(u.ended, s)
	return true
}

func endKeyOf(s *stream) endKey {
	p := s.process
	var uuids []string
	for _, index := range slices.Sorted(maps.Keys(p.Devices)) {
		uuids = append(uuids, p.UUID(index))
	}
	return endKey{
		poolKey: poolKeyOf(p),
		monitor: p.Facts[monitorFact],
		devices: strings.Join(uuids, " "),
		capture: s.status.Capture,
		exit:    s.status.Exit,
	}
}

// hadIncident reports a process that has failed or been killed, which sums cannot tell of.
func (s *stream) hadIncident() bool {
	t := &s.totals
	killed := s.status.Exit == Unclean && len(t.Progress) > 0 && t.Progress[0].Exited == 0
	return killed || len(t.Faults) > 0 || len(t.Unfinished) > 0 && s.status.Exit == Detached
}

// ownDictionary returns the part of a process's dictionary that its own totals need. Its pool has the rest.
func (s *stream) ownDictionary() *Process {
	p := s.process
	if p.IsMonitor() { // its readings are its own
		return p
	}
	part := NewProcess(p.Facts)
	part.Devices = p.Devices
	if len(s.lastStacks()) > 0 {
		part.stacks = p.stacks
	}
	for _, u := range s.totals.Unfinished { // names go in a file in order
		part.names = p.names[:max(len(part.names), min(int(u.Name)+1, len(p.names)))]
	}
	return part
}

// keepOnlySuspectsNames lets go of the other names of a process that has ended.
func (s *stream) keepOnlySuspectsNames() {
	if len(s.totals.Unfinished) == 0 {
		return
	}
	names := make([]string, len(s.process.names))
	s.totals.take(len(names) * bytesOfText(""))
	for _, u := range s.totals.Unfinished {
		if int(u.Name) < len(names) {
			names[u.Name] = strings.Clone(s.process.names[u.Name])
			s.totals.take(bytesOfText(names[u.Name]))
		}
	}
	s.process.names = names
}

// lastStacks returns those of the process's unfinished work, and its host's.
func (s *stream) lastStacks() (ids []*uint32) {
	for i := range s.totals.Unfinished {
		ids = append(ids, &s.totals.Unfinished[i].Stack)
	}
	for i := range s.totals.Progress {
		ids = append(ids, &s.totals.Progress[i].Stack)
	}
	return slices.DeleteFunc(ids, func(id *uint32) bool { return *id == 0 })
}

// keepOnlyLastStacks lets go of the other stacks of a process that has ended, and of those too unless they are wanted.
func (s *stream) keepOnlyLastStacks(wanted bool) {
	var kept stackTable
	for _, id := range s.lastStacks() {
		if wanted {
			s.totals.take(kept.copyFrom(&s.process.stacks, *id))
		} else {
			*id = 0
		}
	}
	s.process.stacks = kept
}

func (u *sums) clear() {
	for _, s := range u.ended {
		s.totals.clear()
	}
	u.pools.clear()
	*u = sums{room: u.room, pools: u.pools}
}
