package exporter

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// communicator is how far one rank has come in one of NCCL's communicators.
type communicator struct {
	hash      uint64
	ranks     uint32
	sequences map[gpulog.Operation]uint64
	lastCall  int64   // in Unix nanoseconds
	caller    *member // of that call
}

// communicators are those of one rank.
type communicators struct {
	all map[uint64]*communicator // by hash
	// lastStart is the latest of its processes' first calls. What ended processes used before that is of an earlier run.
	lastStart int64
}

const (
	// maxCommunicators is how many a rank keeps. The one that it has used least lately gives way.
	maxCommunicators  = 64
	communicatorBytes = 400

	// A scrape shows so many series of a rank's communicators, or one for every kernelsPerSeries if that is more.
	minCommunicatorSeries = 24
	kernelsPerSeries      = 8
)

// noteCall takes a record of calls that were made.
func (p *process) noteCall(call *gpulog.Collective) {
	m := p.member
	own := &m.rank.communicators
	if !m.hasCalled && !p.source.IsPool() { // a pool is no restart: it goes on where a process's own records stop
		own.lastStart = max(own.lastStart, call.End)
	}
	m.hasCalled = true

	c := own.all[call.Communicator]
	if c == nil {
		c = p.newCommunicator(call.Communicator)
	} else if own.isOfEarlierRun(c) { // a restart has got the same hash, and counts from 1 again
		clear(c.sequences)
	}

	c.ranks = call.Ranks
	c.lastCall = max(c.lastCall, call.End)
	c.caller = m
	if call.Sequence != 0 {
		c.sequences[call.Operation] = max(c.sequences[call.Operation], call.Sequence)
	}
}

func (p *process) newCommunicator(hash uint64) *communicator {
	own := &p.member.rank.communicators
	if own.all == nil {
		own.all = map[uint64]*communicator{}
	}
	if len(own.all) < maxCommunicators {
		p.ranks.memory.Force(communicatorBytes)
	} else {
		oldest := slices.MaxFunc(slices.Collect(maps.Values(own.all)), laterCallFirst)
		delete(own.all, oldest.hash)
	}

	own.all[hash] = &communicator{hash: hash, sequences: map[gpulog.Operation]uint64{}}
	return own.all[hash]
}

func laterCallFirst(a, b *communicator) int {
	return cmp.Or(cmp.Compare(b.lastCall, a.lastCall), cmp.Compare(a.hash, b.hash))
}

func (cs *communicators) isOfEarlierRun(c *communicator) bool {
	return c.caller.hasEnded && c.lastCall < cs.lastStart
}

// latestFirst returns those of the running processes, and if asked, those of ended ones that no restart has replaced.
func (cs *communicators) latestFirst(withEnded bool) []*communicator {
	sorted := slices.SortedFunc(maps.Values(cs.all), laterCallFirst)
	return slices.DeleteFunc(sorted, func(c *communicator) bool {
		return cs.isOfEarlierRun(c) || c.caller.hasEnded && !withEnded
	})
}

// thoseThatFit cuts a list to a rank's share of a scrape. A communicator has all of its series or none, so an operation
// with no sequence number is one that the rank has not called.
func thoseThatFit(list []*communicator, maxKernels int) []*communicator {
	room := max(minCommunicatorSeries, maxKernels/kernelsPerSeries)
	for i, c := range list {
		room -= 1 + len(c.sequences)
		if room < 0 {
			return list[:i]
		}
	}
	return list
}

func (r *rank) putCommunicators(tables *tableSet, list []*communicator) {
	for _, c := range list {
		label := analysis.CommunicatorLabel(c.hash)
		r.put(tables[catalog.Communicators], float64(c.ranks), label)
		for operation, sequence := range c.sequences {
			r.put(tables[catalog.Sequences], float64(sequence), label, operation.String())
		}
	}
}
