package pipeline

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Replay feeds the pipeline with files.
func (p *Pipeline) Replay(paths []string) error {
	return readFiles(paths, p, writesAsItGoes)
}

// Dump hands the records of some files to an output, and closes it.
func Dump(output dump.Sink, paths []string, o exporter.Options) error {
	err := readFiles(paths, analyse(o, output), writesAsItGoes)
	return errors.Join(err, output.Close())
}

// DumpMetrics writes the metrics that an exporter would have had at the end of some files.
func DumpMetrics(w io.Writer, paths []string, o exporter.Options) error {
	m := newMetrics(o)
	readErr := readFiles(paths, analyse(o, m.sinks()...), writesAtTheEnd)
	families, gatherErr := m.totals().Gather()

	out := bufio.NewWriter(w)
	return errors.Join(readErr, gatherErr, scrape.WriteText(out, families), out.Flush())
}

// writing says when a command writes to standard output.
type writing bool

const (
	writesAsItGoes writing = true
	writesAtTheEnd writing = false
)

// readFiles reads every file, whatever is wrong with some.
func readFiles(paths []string, sink gpulog.Sink, when writing) error {
	r := &files.Reader{}
	defer showProgress(r, when)()

	var errs []error
	for _, path := range paths {
		errs = append(errs, r.Read(path, sink))
	}
	return errors.Join(errs...)
}

// showProgress has a reader show, on a terminal, how far it is in a file that takes long.
func showProgress(r *files.Reader, when writing) (erase func()) {
	line := &progressLine{width: terminal.ScreenOf(os.Stderr).Width, began: time.Now()}
	wouldMix := when == writesAsItGoes && terminal.ScreenOf(os.Stdout).Width > 0
	if line.width > 0 && !wouldMix {
		r.Progress = line.show
	}
	return line.erase
}

const (
	progressAfter = 500 * time.Millisecond
	progressEvery = 100 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// progressLine is a line on standard error that is drawn again and again.
type progressLine struct {
	width int
	began time.Time

	mu    sync.Mutex // several files may be read at once
	shown time.Time
}

func (l *progressLine) show(path string, done, size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if size <= 0 || time.Since(l.began) <= progressAfter || time.Since(l.shown) <= progressEvery {
		return
	}
	l.shown = time.Now()

	percent := fmt.Sprintf("%3d%% ", 100*done/size)
	room := max(0, l.width-len(percent)-1) // a character in the last column would wrap the line
	fmt.Fprintf(os.Stderr, "%s%s%.*s", eraseLine, percent, room, text.Printable(filepath.Base(path)))
}

func (l *progressLine) erase() {
	if !l.shown.IsZero() {
		fmt.Fprint(os.Stderr, eraseLine)
	}
}
