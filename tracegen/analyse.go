package tracegen

import (
	"cmp"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// growing is a generator whose memory grows with the addresses that a launch touches. If the budget has no room for
// it, it gives no verdict on that launch, and the others go on.
type growing interface {
	// bytes returns about what it holds.
	bytes() int
}

// blockwise is a generator whose large state is all about single thread blocks. It takes the events one block after
// another, so that it holds that state for only one.
type blockwise interface {
	growing
	// startBlock forgets the block before.
	startBlock()
}

// These are about what the other generators together hold, and what a result takes.
const (
	probeBytes  = 2 << 10 // for each probe, with its results
	blockBytes  = 160     // for each thread block
	resultBytes = 240
)

// analysis is one launch on its way through the generators.
type analysis struct {
	*Runner
	launch *Launch
	probes map[*gpulog.Site]*Probe
	blocks map[blockIndex]int // each one's number, in the order of their first events
	bytes  int                // its part of Runner.working
}

// analyse takes every generator through a launch's logs, which are in the order of the device's clock.
func (r *Runner) analyse(launch *Launch, logs []*heldLog) {
	a := &analysis{
		Runner: r,
		launch: launch,
		probes: map[*gpulog.Site]*Probe{},
		blocks: map[blockIndex]int{},
	}
	defer func() { r.working.Give(a.bytes) }()
	if !a.survey(logs) {
		r.report.noMemory(allAnalyses)
		return
	}

	var all, inTime, inBlocks []*fedGenerator
	for _, generator := range r.generators {
		g := &fedGenerator{Generator: generator}
		g.growing, _ = generator.(growing)
		g.blockwise, _ = generator.(blockwise)
		g.Initialize(launch)

		all = append(all, g)
		if g.blockwise != nil {
			inBlocks = append(inBlocks, g)
		} else {
			inTime = append(inTime, g)
		}
	}
	a.feed(inTime, logs)
	slices.SortStableFunc(logs, func(x, y *heldLog) int { return cmp.Compare(x.block, y.block) })
	a.feed(inBlocks, logs)

	for _, g := range all {
		a.finish(g)
	}
}

// survey finds the launch's probes and numbers its blocks. It reports false if they are too many for the budget.
func (a *analysis) survey(logs []*heldLog) bool {
	for _, log := range logs {
		bytes := 0
		if a.probes[log.site] == nil {
			a.probes[log.site] = parseProbe(log.site)
			bytes += probeBytes + 2*(len(log.site.File)+len(log.site.Format))
		}
		number, known := a.blocks[log.Block()]
		if !known {
			number = len(a.blocks)
			a.blocks[log.Block()] = number
			bytes += blockBytes
		}
		log.block = number

		if bytes > 0 && !a.take(bytes) {
			return false
		}
	}
	return true
}

// take counts a change in the memory that is held. It reports false, and counts nothing, if there is no room.
func (a *analysis) take(bytes int) bool {
	if !a.working.Take(bytes) {
		return false
	}
	a.bytes += bytes
	return true
}

// feed gives the logs' events to some of the generators.
func (a *analysis) feed(fed []*fedGenerator, logs []*heldLog) {
	var event Event
	for i, log := range logs {
		isNewBlock := i == 0 || log.block != logs[i-1].block
		event.decode(a.probes[log.site], log)
		for _, g := range fed {
			if isNewBlock && g.blockwise != nil {
				g.blockwise.startBlock()
			}
			g.Event(&event)
		}
		for _, g := range fed {
			g.PostEvent(&event)
		}
		fed = slices.DeleteFunc(fed, a.shedIfTooLarge)
	}
}

// fedGenerator is a generator during one analysis.
type fedGenerator struct {
	Generator
	growing   growing   // nil unless it is one
	blockwise blockwise // likewise
	counted   int       // the most bytes that it has held
	shed      bool
}

// shedIfTooLarge counts what a generator has grown by. If there is no room for that, it empties the generator.
func (a *analysis) shedIfTooLarge(g *fedGenerator) (shed bool) {
	if g.growing == nil {
		return false
	}
	grown := g.growing.bytes() - g.counted
	if grown <= 0 {
		return false
	}
	if a.take(grown) {
		g.counted += grown
		return false
	}

	g.Initialize(a.launch)
	a.take(-g.counted)
	g.shed = true
	return true
}

func (a *analysis) finish(g *fedGenerator) {
	if g.shed {
		a.report.noMemory(g.Name())
		return
	}
	a.report.analysis = g.Name()
	g.Finish(&a.report)
	if g.growing != nil { // its memory is about to be given back
		g.Initialize(a.launch)
	}
}
