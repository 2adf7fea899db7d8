package terminal

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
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
	title  string
	gather prometheus.GathererFunc
	window totals.Window
	ranks  verdict.Recent
}

// next gathers the metrics and returns the text of one frame.
func (v *liveView) next(screen Screen) string {
	families, err := v.gather()
	if err != nil {
		v.window = totals.Window{}
		v.ranks = verdict.Recent{}
		return v.frame("totals", text.Printable(err.Error()))
	}
	latest := totals.New(families)
	v.window.Add(latest, time.Now(), rateWindow)
	jobs := verdict.Jobs(latest, "")
	v.ranks.Add(jobs, time.Now())
	d := diagnose(jobs, true)

	titleLines := strings.Count(v.title, "\n") + 2 // with the empty one below it
	room := Screen{Width: screen.Width, Rows: max(screen.Rows-titleLines, 1)}
	growth, period := v.window.Growth()
	if period == 0 {
		return v.frame("totals", scrapedRun(latest).summary(d, 0, room))
	}
	return v.frame("last "+period.Round(time.Second).String(), runOf(growth).summary(d, period, room))
}

// Scrape is [Summary] for the totals of a running exporter, which shows only the series that are alive.
func Scrape(t totals.Totals, s Screen) string { return scrapedRun(t).Merged(s) }

func scrapedRun(t totals.Totals) Run {
	run := runOf(t)
	if n := t.LaunchesWithoutSeries(); n > 0 {
		run.Missing = []string{"Launches that are in no row, since their series have expired: " + whole(n)}
	}
	return run
}

func (v *liveView) frame(period, body string) string {
	return v.title + "; " + period + "; Ctrl-C ends\n\n" + strings.TrimSuffix(body, "\n")
}

// draw replaces what is on the screen with as much of a frame as fits.
func draw(out io.Writer, frame string, screen Screen) {
	lines := strings.Split(frame, "\n")
	if screen.Rows > 0 {
		lines = shorten(lines, screen.Rows, screen.Width)
	}
	lines = fitAll(lines, screen.Width)

	// A line is cleared before it is written: clearing after a full line would take its last character.
	_, _ = io.WriteString(out, cursorHome+clearLine+strings.Join(lines, "\n"+clearLine)+clearBelow)
}
