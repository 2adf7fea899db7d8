package device

import (
	"log/slog"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// XID is an error that the driver reported.
type XID struct {
	Code    uint32
	Meaning string // what happened, and what to do
	Time    time.Time

	monitor string // the session of the monitor that saw it
}

// keptXIDs bounds the list of a GPU's latest errors. Its counts have them all.
const keptXIDs = 1024

// sameXIDWithin is how far apart two monitors of one GPU can date the same error.
const sameXIDWithin = time.Second

func xidOf(p *gpulog.Process, record *gpulog.XID) XID {
	return XID{
		Code:    record.Code,
		Meaning: text.Label(p.Name(record.Meaning)),
		Time:    time.Unix(0, record.Time),
		monitor: p.Facts[factSession],
	}
}

func (s *State) addXID(p *gpulog.Process, record *gpulog.XID) {
	g := s.gpuOf(p.Devices[record.Device])
	xid := xidOf(p, record)
	// The ranks of a job each record the GPUs of their node, and so the same errors.
	if slices.ContainsFunc(g.XIDs, xid.isCopyOf) {
		return
	}

	if g.XIDCounts == nil {
		g.XIDCounts = map[uint32]int{}
		g.XIDsSince = map[uint32]time.Time{}
	}
	if g.XIDsSince[xid.Code].IsZero() {
		g.XIDsSince[xid.Code] = time.Now()
	}
	g.XIDCounts[xid.Code] += int(record.Count)

	at := len(g.XIDs)
	for at > 0 && g.XIDs[at-1].Time.After(xid.Time) {
		at--
	}
	g.XIDs = slices.Insert(g.XIDs, at, xid)
	g.XIDs = g.XIDs[max(0, len(g.XIDs)-keptXIDs):]
}

// isCopyOf reports whether another monitor saw the same error.
func (x XID) isCopyOf(other XID) bool {
	return x.monitor != other.monitor && x.Code == other.Code && x.Time.Sub(other.Time).Abs() <= sameXIDWithin
}

func logXID(log *slog.Logger, index int, uuid string, x XID) {
	log.Error("A GPU reported an error", "gpu", index, "uuid", uuid, "xid", x.Code, "meaning", x.Meaning)
}

// LogXIDs returns a sink that logs a recording's XIDs as the monitor did, with the time at which each came.
func LogXIDs(log *slog.Logger) gpulog.Sink {
	return gpulog.SinkFunc(func(b *gpulog.Batch) {
		for i := range b.XIDs {
			facts := b.Process.Devices[b.XIDs[i].Device]
			xid := xidOf(b.Process, &b.XIDs[i])
			logXID(log.With("at", xid.Time), facts.Int(factIndex), text.Label(facts[factUUID]), xid)
		}
	})
}
