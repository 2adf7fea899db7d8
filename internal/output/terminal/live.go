package terminal

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// The terminal's control sequences.
const (
	enterAlternateScreen = "\x1b[?1049h"
	leaveAlternateScreen = "\x1b[?1049l"
	hideCursor           = "\x1b[?25l"
	showCursor           = "\x1b[?25h"
	cursorHome           = "\x1b[H"
	clearLine            = "\x1b[K"
	clearBelow           = "\x1b[J"
)

// rateWindow is how far back rates reach. Kernel records come in bursts, a few each second.
const rateWindow = 5 * time.Second

// Live redraws a terminal until ctx ends: first the totals, and from then on the recent rates.
func Live(ctx context.Context, out io.Writer, title string, interval time.Duration, gather prometheus.GathererFunc) {
	_, _ = io.WriteString(out, enterAlternateScreen+hideCursor)
	defer func() { _, _ = io.WriteString(out, showCursor+leaveAlternateScreen) }()

	view := liveView{title: title, gather: gather}
	tick := time.Tick(interval)
	for ctx.Err() == nil {
		screen := ScreenOf(out)
		draw(out, view.next(screen), screen)
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

type liveView struct {
	title   string
	gather  prometheus.GathererFunc
	history []timedScrape // the oldest first
}

type timedScrape struct {
	totals totals.Totals
	time   time.Time
}

// next gathers the metrics and returns the text of one frame.
func (v *liveView) next(screen Screen) string {
	families, err := v.gather()
	if err != nil {
		v.history = nil
		return v.frame("totals", text.Printable(err.Error()))
	}
	latest := timedScrape{totals: totals.New(families), time: time.Now()}
	v.remember(latest)

	titleLines := strings.Count(v.title, "\n") + 2 // with the empty one below it
	room := Screen{Width: screen.Width, Rows: max(screen.Rows-titleLines, 1)}
	if len(v.history) == 1 {
		return v.frame("totals", Summary(latest.totals, 0, room))
	}

	oldest := v.history[0]
	period := latest.time.Sub(oldest.time)
	rates := Summary(latest.totals.Since(oldest.totals), period, room)
	return v.frame("last "+period.Round(time.Second).String(), rates)
}

// remember adds a scrape. Of those that are at least rateWindow older, it keeps only the newest.
func (v *liveView) remember(latest timedScrape) {
	v.history = append(v.history, latest)
	for len(v.history) > 1 && latest.time.Sub(v.history[1].time) >= rateWindow {
		v.history = v.history[1:]
	}
}

func (v *liveView) frame(period, body string) string {
	return v.title + "; " + period + "; Ctrl-C ends\n\n" + strings.TrimSuffix(body, "\n")
}

// draw replaces what is on the screen with as much of a frame as fits.
func draw(out io.Writer, frame string, screen Screen) {
	lines := strings.Split(frame, "\n")
	lines = lines[:min(len(lines), max(screen.Rows, 1))]
	lines = fitAll(lines, screen.Width)

	// A line is cleared before it is written: clearing after a full line would take its last character.
	_, _ = io.WriteString(out, cursorHome+clearLine+strings.Join(lines, "\n"+clearLine)+clearBelow)
}
