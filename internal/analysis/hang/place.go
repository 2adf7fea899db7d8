package hang

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
)

// Place is where a host is that has stopped launching. Its zero value says nothing.
type Place struct {
	Line  string // as stacks.Lines has it
	Stack uint32 // the latest with that line
}

const (
	// placeAfter is how long a host launches nothing before it has a place. A healthy one moves all the time.
	placeAfter = 3 * time.Second
	// placeKept is how long a place lasts since the host was last seen at it, so a loop of a few lines keeps one.
	placeKept = 3 * time.Second
	// A host at work waits twice as long for each new place, up to this. Each makes a new series.
	longestPlaceGap = 10 * time.Minute
)

// placeWatch gives a host a place that seldom changes.
type placeWatch struct {
	place      Place
	seenAt     int64
	lastLaunch int64

	gap    time.Duration // between the last new place and the next
	nextAt int64
}

func (w *placeWatch) add(p gpulog.Progress, host Host, lines *stacks.Lines) Place {
	if p.LastLaunch != w.lastLaunch {
		*w = placeWatch{lastLaunch: p.LastLaunch}
	}
	if p.LastLaunch == 0 || time.Duration(p.Time-p.LastLaunch) < placeAfter {
		return Place{}
	}

	here := Place{Line: lines.Of(p.Stack), Stack: p.Stack}
	isAtWork := host == HostComputing || host == HostWriting
	switch {
	case here.Line == "":
	case here.Line == w.place.Line:
		w.keep(here, p.Time)
	case !w.lasts(p.Time) && (!isAtWork || p.Time >= w.nextAt):
		w.keep(here, p.Time)
		w.gap = min(max(2*w.gap, placeKept), longestPlaceGap)
		w.nextAt = p.Time + int64(w.gap)
	}

	if !w.lasts(p.Time) {
		return Place{}
	}
	return w.place
}

func (w *placeWatch) keep(place Place, now int64) {
	w.place = place
	w.seenAt = now
}

func (w *placeWatch) lasts(now int64) bool {
	return w.place.Line != "" && time.Duration(now-w.seenAt) < placeKept
}
