package tracegen

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// process is what a [Runner] keeps about one process from batch to batch.
type process struct {
	pending  map[launchKey]*pendingLaunch
	lastLoss int64 // when records were last found missing, or 0
}

func newProcess() *process {
	return &process{pending: map[launchKey]*pendingLaunch{}}
}

// noteLoss takes the time of a batch. A saved log has none, so a loss in it may be from any launch.
func (p *process) noteLoss(batchTime int64) {
	p.lastLoss = cmp.Or(batchTime, math.MaxInt64)
}

// hasAllEvents reports whether none of a launch's events can be missing. work is its kernel's record, or nil.
// A loss does not say whose records it took, so it counts against every launch that had begun by then.
func (p *process) hasAllEvents(l *pendingLaunch, work *gpulog.Work) bool {
	neverEnded := work != nil && work.Flags&gpulog.Untimed != 0
	overlapsLoss := p.lastLoss != 0 && p.lastLoss >= l.earliestStart(work)
	return !l.lost && !neverEnded && !overlapsLoss
}

// pendingInOrder returns the keys of the pending launches, oldest first.
func (p *process) pendingInOrder() []launchKey {
	return slices.SortedFunc(maps.Keys(p.pending), func(a, b launchKey) int {
		return cmp.Or(cmp.Compare(a.launch, b.launch), cmp.Compare(a.context, b.context))
	})
}

// launchKey identifies a launch in its process, in both its logs and its kernel's record.
type launchKey struct{ context, launch uint32 }

// launchKeyOf takes the facts of the log's context. If they lack its id, the key has a number that
// stands for the log's segment and is too high to be a real id.
func launchKeyOf(log *gpulog.Log, context gpulog.Facts) launchKey {
	id := uint32(context.Int("context"))
	if id == 0 {
		id = math.MaxUint32 - uint32(log.Segment)
	}
	return launchKey{context: id, launch: log.Launch}
}

// pendingLaunch holds the events of a launch that may still be running.
type pendingLaunch struct {
	device     uint8
	logs       []*heldLog
	entered    map[warpID]uint32 // the mask of each warp's lanes that have had an Enter event
	bytes      int               // its share of [Runner.heldBytes]
	memory     int               // its share of [Runner.events]
	lastActive int64             // the time of the last batch with an event of it, which is 0 in a saved log
	lost       bool              // some of its events are known to be missing
	shed       bool              // and that is for want of memory
}

// These are about what a pending launch takes in memory, and each warp that has entered it.
const (
	launchBytes = 400
	warpBytes   = 48
)

type warpID struct {
	block       blockIndex
	firstThread uint32
}

func warpOf(log *gpulog.Log) warpID {
	return warpID{block: log.Block(), firstThread: uint32(log.FirstThread)}
}

func newPendingLaunch(device uint8) *pendingLaunch {
	return &pendingLaunch{device: device, entered: map[warpID]uint32{}, bytes: overheadBytes, memory: launchBytes}
}

// hasEntered reports whether any of the log's threads has had an Enter event already.
func (l *pendingLaunch) hasEntered(log *gpulog.Log) bool {
	return l.entered[warpOf(log)]&log.Mask != 0
}

func (l *pendingLaunch) enter(log *gpulog.Log) {
	l.entered[warpOf(log)] |= log.Mask
}

func (l *pendingLaunch) isIdle(now int64) bool {
	return l.lastActive != 0 && now-l.lastActive > maxIdle
}

// sortLogs is needed because a frame can be delivered before an earlier one that was still being written.
func (l *pendingLaunch) sortLogs() {
	slices.SortStableFunc(l.logs, func(a, b *heldLog) int { return cmp.Compare(a.Clock, b.Clock) })
}

// earliestStart returns when the launch began. With no record of its kernel, it leaves a margin before the first log.
// The logs must be sorted.
func (l *pendingLaunch) earliestStart(work *gpulog.Work) int64 {
	switch {
	case work != nil:
		return work.Start
	case len(l.logs) > 0:
		return l.logs[0].time - maxIdle
	}
	return 0
}
