package top

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v3"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var standard = terminal.Screen{Width: 80, Rows: 24}

func families(t *testing.T, lines ...string) []*dto.MetricFamily {
	return testkit.Must(scrape.ReadText(strings.NewReader(strings.Join(lines, "\n") + "\n")))(t)
}

// kernel returns the lines of one kernel's counters.
func kernel(workload, name string, launches int, seconds float64) string {
	labels := fmt.Sprintf(`{workload="%s",kernel="%s"}`, workload, name)
	return fmt.Sprintf("gpu_kernel_launches_total%s %d\ngpu_kernel_seconds_total%s %g", labels, launches, labels, seconds)
}

// hangOf has rank 0 wait for rank 1.
func hangOf(seconds int) string {
	return fmt.Sprintf(`gpu_workload_stall_seconds{workload="ddp",rank="0",held_up="ranks",suspects="nccl"} %d
gpu_workload_since_launch_seconds{workload="ddp",rank="1"} %[1]d
gpu_workload_host_state{workload="ddp",rank="1",state="idle"} 1`, seconds)
}

// watcher is a view with no terminal.
type watcher struct {
	view
	follower follower
}

func newWatcher() *watcher { return &watcher{view: view{title: "title"}} }

// scrapeAfter returns the words of the frame that follows a scrape.
func (w *watcher) scrapeAfter(t *testing.T, pause time.Duration, lines ...string) string {
	time.Sleep(pause)
	w.reading = w.follower.next(families(t, lines...), nil)
	return w.words()
}

func (w *watcher) text(s terminal.Screen) string {
	var text strings.Builder
	for _, l := range w.frame(s) {
		fmt.Fprintln(&text, l.text)
	}
	return text.String()
}

func (w *watcher) words() string { return strings.Join(strings.Fields(w.text(standard)), " ") }

// pressing takes letters and keys, and returns the words of the frame after the last.
func (w *watcher) pressing(keys ...any) string {
	for _, key := range keys {
		switch key := key.(type) {
		case string:
			w.press(tcell.NewEventKey(tcell.KeyRune, key, tcell.ModNone))
		case tcell.Key:
			w.press(tcell.NewEventKey(key, "", tcell.ModNone))
		}
		w.frame(standard)
	}
	return w.words()
}
