package device

import (
	"maps"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// XID is an error that the driver reported.
type XID struct {
	XIDKind
	Meaning string // what happened, and what to do
	Time    time.Time
	Blame   gpulog.Blame // a [State] does not keep it

	monitor string // the session of the monitor that saw it
}

// XIDKind is what errors are counted by.
type XIDKind struct {
	Code uint32
	Place
}

// XIDCount counts the errors of one kind.
type XIDCount struct {
	Errors int
	Since  time.Time // when the first was counted
	last   time.Time
}

func (c XIDCount) plus(other XIDCount) XIDCount {
	c.Errors += other.Errors
	if other.Errors > 0 && other.Since.Before(c.Since) {
		c.Since = other.Since
	}
	return c
}

// keepGoneInstance is how long the counts of an instance outlive it, at the least.
const keepGoneInstance = time.Hour

// keptXIDs bounds the list of a GPU's latest errors. Its counts have them all.
const keptXIDs = 1024

// sameXIDWithin is how far apart two monitors of one GPU can date the same error.
const sameXIDWithin = time.Second

func xidOf(p *gpulog.Process, record *gpulog.XID) XID {
	return XID{
		XIDKind: XIDKind{Code: record.Code, Place: placeIn(p.Devices[record.Device])},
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
	g.count(xid.XIDKind, count)

	at := len(g.XIDs)
	for at > 0 && g.XIDs[at-1].Time.After(xid.Time) {
		at--
	}
	g.XIDs = slices.Insert(g.XIDs, at, xid)
	g.XIDs = g.XIDs[max(0, len(g.XIDs)-keptXIDs):]
}

func (g *GPU) count(kind XIDKind, errors int) {
	maps.DeleteFunc(g.XIDCounts, func(kind XIDKind, count XIDCount) bool {
		isGone := kind.UUID != "" && g.instanceWithUUID(kind.UUID) == nil
		return isGone && time.Since(count.last) > keepGoneInstance
	})
	if g.XIDCounts == nil {
		g.XIDCounts = map[XIDKind]XIDCount{}
	}

	now := time.Now()
	g.XIDCounts[kind] = XIDCount{Errors: errors, Since: now, last: now}.plus(g.XIDCounts[kind])
}

// isCopyOf reports whether another monitor saw the same error.
func (x XID) isCopyOf(other XID) bool {
	return x.monitor != other.monitor && x.XIDKind == other.XIDKind && x.Time.Sub(other.Time).Abs() <= sameXIDWithin
}
