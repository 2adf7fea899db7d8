package pprof

import (
	"fmt"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
)

// usualLateness is the most that idle time takes to be settled while a program goes on launching.
const usualLateness = 2 * time.Second

// coverage is the time that a profile is about, and how far its figures are from exact.
type coverage struct {
	start, end int64 // in Unix nanoseconds, or 0 if no record has a time
	idleSince  int64 // likewise

	estimated bool
	lost      uint64 // records
	shed      int64  // nanoseconds whose stacks there was no memory for
	shedNames bool
}

func (c *coverage) add(b *gpulog.Batch, found *analysis.Findings) {
	for i := range b.Work {
		w := &b.Work[i]
		c.estimated = c.estimated || w.Flags&gpulog.Estimated != 0
		if w.Flags&(gpulog.Folded|gpulog.Untimed) == 0 {
			c.include(w.Start, w.End)
		}
	}
	for i := range b.Samples {
		c.include(b.Samples[i].Work.Start, b.Samples[i].Work.End)
	}
	for _, stretch := range found.Idle.Stretches() {
		start := stretch.End - stretch.Nanoseconds
		c.include(start, stretch.End)
		c.idleSince = earlier(c.idleSince, start)
	}
	for _, loss := range b.Losses {
		c.lost += loss.Records
	}
}

func (c *coverage) include(start, end int64) {
	if start > 0 {
		c.start = earlier(c.start, start)
		c.end = max(c.end, end)
	}
}

// earlier passes over a time that is not known.
func earlier(kept, next int64) int64 {
	if next > 0 && (kept == 0 || next < kept) {
		return next
	}
	return kept
}

// comments returns what pprof shows above a report.
func (c *coverage) comments() []string {
	var comments []string
	say := func(format string, args ...any) { comments = append(comments, fmt.Sprintf(format, args...)) }

	if c.estimated {
		say("Times are estimates: light timers time a sample of the launches.")
	}
	if c.lost > 0 {
		say("Records that were lost, and whose time may be missing: %d.", c.lost)
	}
	if c.shed > 0 {
		say("For want of memory, %v is shown without its stacks.", time.Duration(c.shed))
	}
	if c.shedNames {
		say("For want of memory, some kernels or workloads are shown as %q.", gpulog.Other)
	}
	if late := time.Duration(c.start - c.idleSince); c.idleSince > 0 && late > usualLateness {
		say("Idle time is known late: some is from up to %v before the profile began.", late.Round(time.Second))
	}
	return comments
}
