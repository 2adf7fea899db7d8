package view

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"golang.org/x/term"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// ScreenOf returns a terminal's size, or no limits for anything else.
func ScreenOf(w io.Writer) Screen {
	if f, ok := w.(*os.File); ok {
		if width, rows, err := term.GetSize(int(f.Fd())); err == nil {
			return Screen{width, rows}
		}
	}
	return Screen{}
}

// window is how far back rates look. Kernel records come in bursts, a few each second.
const window = 5 * time.Second

// Live redraws a terminal until ctx ends: first the totals, and from then on the recent rates.
func Live(ctx context.Context, out io.Writer, title string, interval time.Duration, gather func() ([]*dto.MetricFamily, error)) {
	const enter, leave, home, clearLine, clearRest = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l", "\x1b[H", "\x1b[K", "\x1b[J"
	_, _ = io.WriteString(out, enter)
	defer func() { _, _ = io.WriteString(out, leave) }()
	type scrape struct {
		Totals
		time time.Time
	}
	var past []scrape
	for tick := time.Tick(interval); ctx.Err() == nil; {
		screen := ScreenOf(out)
		families, err := gather()
		now, span, body := scrape{NewTotals(families), time.Now()}, "totals", ""
		for len(past) > 1 && now.time.Sub(past[1].time) >= window {
			past = past[1:]
		}
		room := Screen{screen.Width, max(screen.Rows-2-strings.Count(title, "\n"), 1)}
		switch {
		case err != nil:
			past, body = nil, text.Printable(err.Error())
		case len(past) == 0:
			past, body = append(past, now), Summary(now.Totals, 0, room)
		default:
			period := now.time.Sub(past[0].time)
			past, body, span = append(past, now), Summary(now.Since(past[0].Totals), period, room), fmt.Sprint("last ", period.Round(time.Second))
		}
		lines := strings.Split(title+"; "+span+"; Ctrl-C ends\n\n"+strings.TrimSuffix(body, "\n"), "\n")
		for i := range lines {
			lines[i] = fit(lines[i], screen.Width)
		}
		// Clearing comes first, since after a full line it would take the last character.
		_, _ = io.WriteString(out, home+clearLine+strings.Join(lines[:min(len(lines), max(screen.Rows, 1))], "\n"+clearLine)+clearRest)
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}
