package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// bytesPerCall is what a call weighs besides its bytes, so that barriers earn series too. A fast link moves about as
// much in the time that the shortest call takes.
const bytesPerCall = 1 << 20

func (p *process) addCollectives(records []gpulog.Collective) {
	if len(records) == 0 {
		return
	}

	m := p.joinRank()
	allTimed := true
	var nanoseconds float64
	for i := range records {
		c := &records[i]
		var took float64
		if c.Flags&gpulog.CollectiveTimed != 0 {
			took = float64(c.End - c.Start)
			p.addTimedCalls(c, took)
		} else {
			p.addCalls(c)
		}
		allTimed = allTimed && c.Flags&gpulog.CollectiveAllTimed != 0
		nanoseconds += took
	}

	p.addTimeInCollectives(m.rank, nanoseconds, allTimed)
	p.countRecords("collective", uint64(len(records)))
}

// addTimeInCollectives takes the series away for good once a collective has gone untimed. One that stood still would
// make the rank look like a straggler.
func (p *process) addTimeInCollectives(r *rank, nanoseconds float64, allTimed bool) {
	t := p.tables[catalog.RankTimes]
	switch {
	case r.collectiveTime == someUntimed:
	case allTimed:
		r.collectiveTime = allCollectivesTimed
		t.row(nanoseconds, r.labels()).add(catalog.RankInCollectives, nanoseconds)
	case r.collectiveTime == allCollectivesTimed:
		t.row(0, r.labels()).clear(catalog.RankInCollectives)
		t.history.row(0, t.history.named(r.labels())).clear(catalog.RankInCollectives)
		fallthrough
	default:
		r.collectiveTime = someUntimed
	}
}

// collectiveTime says which of a rank's collectives have had a time. It is 0 before the first.
type collectiveTime uint8

const (
	allCollectivesTimed collectiveTime = iota + 1
	someUntimed
)

func (p *process) addCalls(c *gpulog.Collective) {
	r := p.collectiveRow(c, float64(c.Bytes)+float64(c.Calls)*bytesPerCall)
	r.add(catalog.CollectiveCalls, float64(c.Calls))
	r.add(catalog.CollectiveBytes, float64(c.Bytes))
	if c.Communicator != analysis.UnknownCommunicator {
		p.noteCall(c)
	}
}

// addTimedCalls adds no weight, since the calls had theirs when they were made.
func (p *process) addTimedCalls(c *gpulog.Collective, nanoseconds float64) {
	r := p.collectiveRow(c, 0)
	r.add(catalog.CollectiveTimedCalls, float64(c.Calls))
	r.add(catalog.CollectiveTimedSeconds, nanoseconds)
	r.add(catalog.CollectiveTimedBusBytes, c.BusBytes())
}

func (p *process) collectiveRow(c *gpulog.Collective, weight float64) *row {
	key := refKey{table: catalog.Collectives, id: c.Communicator, variant: uint8(c.Operation)}
	return p.cachedRow(key, weight, func() []string {
		return []string{c.Operation.String(), analysis.CommunicatorLabel(c.Communicator)}
	})
}
