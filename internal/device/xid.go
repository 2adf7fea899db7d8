package device

import (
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
	Blame   gpulog.Blame // a [State] does not keep it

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

// countXID takes an error from the live monitor, ahead of its record, which may wait for evidence.
func (s *State) countXID(g *GPU, xid XID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	xid.monitor = s.live
	s.addXID(gpuFacts(g), xid, 1)
}

func (s *State) addXID(device gpulog.Facts, xid XID, count int) {
	g := s.gpuOf(device)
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
	g.XIDCounts[xid.Code] += count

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

// XIDsOf returns the latest errors that concern one part of a GPU: its own, and those of the whole GPU.
func (g *GPU) XIDsOf(*Part) []XID { return g.XIDs }

// XIDCountsOf counts all such errors, by code.
func (g *GPU) XIDCountsOf(*Part) map[uint32]int { return g.XIDCounts }
