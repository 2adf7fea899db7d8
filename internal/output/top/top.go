// Package top shows a running exporter on a whole terminal, and follows the keys.
package top

import (
	"context"
	"time"

	"github.com/gdamore/tcell/v3"
	"github.com/gdamore/tcell/v3/color"
	"github.com/mattn/go-runewidth"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
)

// Show takes over the terminal until the user quits or ctx ends. The title may have several lines.
func Show(ctx context.Context, title string, interval time.Duration, source prometheus.GathererFunc) error {
	screen, err := tcell.NewScreen()
	if err != nil {
		return err
	}
	if err := screen.Init(); err != nil {
		return err
	}
	defer screen.Fini()
	for mark, inASCII := range map[rune]string{'≈': "~", 'µ': "u", '…': ">", '└': "`", '°': " ", '×': "x"} {
		screen.RegisterRuneFallback(mark, inASCII)
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	readings := make(chan reading)
	go poll(ctx, interval, source, readings)

	v := view{title: title}
	for {
		draw(screen, &v)
		select {
		case <-ctx.Done():
			return nil
		case v.reading = <-readings:
		case event := <-screen.EventQ():
			if endsShow(event) {
				return nil
			}
			key, isKey := event.(*tcell.EventKey)
			if isKey {
				v.press(key)
			}
			if !isKey || key.Key() == tcell.KeyCtrlL { // the terminal may no longer hold what was drawn
				screen.Sync()
			}
		}
	}
}

// endsShow reports a key that quits, or a terminal that has gone.
func endsShow(event tcell.Event) bool {
	switch e := event.(type) {
	case nil, *tcell.EventError:
		return true
	case *tcell.EventKey:
		return e.Key() == tcell.KeyCtrlC || e.Str() == "q"
	}
	return false
}

// poll runs by itself, so that the keys work while an exporter does not answer.
func poll(ctx context.Context, interval time.Duration, source prometheus.GathererFunc, readings chan<- reading) {
	var f follower
	tick := time.Tick(interval)
	for ctx.Err() == nil {
		select {
		case readings <- f.next(source()):
		case <-ctx.Done():
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

var styles = map[role]tcell.Style{
	heading: tcell.StyleDefault.Reverse(true),
	trouble: tcell.StyleDefault.Foreground(color.Red).Bold(true),
	hint:    tcell.StyleDefault.Dim(true),
}

func draw(screen tcell.Screen, v *view) {
	width, rows := screen.Size()
	screen.Clear()
	for y, l := range v.frame(terminal.Screen{Width: max(1, width), Rows: max(1, rows)}) {
		screen.PutStrStyled(0, y, runewidth.FillRight(l.text, width), styles[l.role])
	}
	screen.Show()
}
