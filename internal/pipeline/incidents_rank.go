package pipeline

import (
	"cmp"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
)

// maxSequences bounds what a rank keeps of its collectives. Past it, the rank starts again with those in use.
const maxSequences = 256

// liveRank is one rank of a liveJob.
type liveRank struct {
	verdict.Rank                                 // without what is in flight
	flights      map[*gpulog.Process]*hang.Watch // of its processes that run
	firstLaunch  int64
	hasUntimed   bool // one of its collectives has had no time, so the sum of their times falls short
}

func (r *liveRank) add(b *gpulog.Batch, found *analysis.Findings) {
	launched := found.Flight.Progress.LastLaunch
	r.firstLaunch = cmp.Or(r.firstLaunch, launched)
	r.Active = max(r.Active, time.Duration(launched-r.firstLaunch).Seconds())
	for _, gain := range found.Busy.Gains() {
		r.AddBusy(gain.Class, time.Duration(gain.Nanoseconds).Seconds())
	}
	for i := range b.Collectives {
		r.addCollective(&b.Collectives[i])
	}
	if found.Crashes.New != nil {
		r.Crash = verdict.CrashOf(found.Crashes.New)
	}
}

func (r *liveRank) addCollective(c *gpulog.Collective) {
	r.hasUntimed = r.hasUntimed || c.Flags&gpulog.CollectiveAllTimed == 0
	if r.hasUntimed {
		r.TimesCollectives = false
	} else {
		r.AddCollective(time.Duration(c.End - c.Start).Seconds()) // 0 unless the calls have ended
	}
	if c.Flags&gpulog.CollectiveTimed != 0 {
		return
	}

	if len(r.Called)+len(r.Communicators) >= maxSequences {
		clear(r.Called)
		clear(r.Communicators)
	}
	communicator := analysis.CommunicatorLabel(c.Communicator)
	r.NoteCommunicator(communicator, float64(c.Ranks))
	if c.Sequence != 0 {
		r.NoteCall(verdict.Collective{Communicator: communicator, Operation: c.Operation.String()}, c.Sequence)
	}
}
