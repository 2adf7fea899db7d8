package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

func dumpFiles(cmd *kingpin.CmdClause) action {
	format := cmd.Flag("format", "text, json, metrics, summary or perfetto.").Default("text").Enum("text", "json", "metrics", "summary", "perfetto")
	baseline := cmd.Flag("compare", "With summary: the files of an earlier run, as a name or a quoted pattern. Repeatable.").PlaceHolder("FILES").Strings()
	options := metricFlags(cmd, -1)
	paths := cmd.Arg("file", "Files, plain or gzipped.").Required().Strings()
	return func(*slog.Logger) error {
		switch {
		case *format == "summary":
			return dumpSummary(*paths, *baseline, *options)
		case len(*baseline) > 0:
			return errors.New("--compare needs --format summary")
		case *format == "metrics":
			metrics, out := exporter.New(*options), bufio.NewWriter(os.Stdout)
			err := readAll(&files.Reader{}, *paths, analysed(metrics))
			return errors.Join(err, server.WriteText(out, workloadFamilies(metrics)), out.Flush())
		}
		sink := map[string]func(io.Writer) dump.Sink{"text": dump.Text, "json": dump.JSON, "perfetto": dump.Perfetto}[*format](os.Stdout)
		return errors.Join(readAll(&files.Reader{Dates: true}, *paths, analysed(sink)), sink.Close())
	}
}

func analysed(sink gpulog.Sink) gpulog.Sink { return tracegen.NewRunner(sink, tracegen.Builtin()...) }

// readAll reads every file, whatever is wrong with some. On a terminal that is not showing the
// output, it shows the progress of a file that takes long.
func readAll(r *files.Reader, paths []string, sink gpulog.Sink) (err error) {
	if width := view.ScreenOf(os.Stderr).Width; width > 0 {
		began, shown := time.Now(), time.Time{}
		r.Progress = func(path string, done, size int64) {
			if size > 0 && time.Since(began) > 500*time.Millisecond && time.Since(shown) > 100*time.Millisecond && (!r.Dates || view.ScreenOf(os.Stdout).Width == 0) {
				shown = time.Now()
				fmt.Fprintf(os.Stderr, "\r\x1b[K%3d%% %.*s", 100*done/size, max(0, width-6), text.Printable(filepath.Base(path)))
			}
		}
		defer func() {
			if !shown.IsZero() {
				fmt.Fprint(os.Stderr, "\r\x1b[K")
			}
		}()
	}
	for _, path := range paths {
		err = errors.Join(err, r.Read(path, sink))
	}
	return err
}

func dumpSummary(paths, patterns []string, o exporter.Options) error {
	run, err := readRun(paths, o)
	screen := view.Screen{Width: view.ScreenOf(os.Stdout).Width}
	if len(run) == 0 {
		return err
	} else if len(patterns) == 0 {
		_, other := fmt.Print(run.Merged(screen))
		return errors.Join(err, other)
	}
	var earlier []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		if earlier = append(earlier, matches...); len(matches) == 0 {
			earlier = append(earlier, pattern)
		}
	}
	before, other := readRun(earlier, o)
	if len(before) > 0 {
		fmt.Print(view.Compare(before, run, screen))
	}
	return errors.Join(err, other)
}

// readRun keeps each rank's totals apart. Processes with no rank count as one part.
func readRun(paths []string, o exporter.Options) (view.Run, error) {
	run, ranks := view.Run{}, map[string]*exporter.Exporter{}
	reader := &files.Reader{Summary: func(path string, in io.Reader) error {
		families, err := server.Decode(text.UnixLines(in), server.Text)
		totals, name := view.NewTotals(families), text.Printable(path)
		if own := totals.By("gpu_workload_busy_seconds_total", "rank"); len(own) == 1 {
			for rank := range own {
				if _, taken := run["rank "+rank]; rank != "" && !taken {
					name = "rank " + rank
				}
			}
		}
		run[name] = totals
		return err
	}}
	err := readAll(reader, paths, gpulog.SinkFunc(func(b *gpulog.Batch) {
		name := "no rank"
		if rank := b.Process.Rank(); rank != "" {
			name = "rank " + text.Label(rank)
		}
		if ranks[name] == nil {
			ranks[name] = exporter.New(o)
		}
		ranks[name].Consume(b)
	}))
	for name, metrics := range ranks {
		totals := view.NewTotals(workloadFamilies(metrics))
		if name != "no rank" || len(ranks) == 1 || len(totals.Work()) > 0 { // a launcher is no part of the job
			run[name] = totals
		}
	}
	return run, err
}
