package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/output/page"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

func dumpCommand(cmd *kingpin.CmdClause) action {
	format := cmd.Flag("format", "text, json, metrics, summary, html, perfetto or pprof.").
		Default("text").Enum("text", "json", "metrics", "summary", "html", "perfetto", "pprof")
	earlier := cmd.Flag("compare",
		"With summary or html: the files of an earlier run, as a name or a quoted pattern. Repeatable.").
		PlaceHolder("FILES").Strings()
	var options exporter.Options
	metricFlags(cmd, &options, allKernels)
	paths := filesArg(cmd)

	return func(logging) error {
		if len(*earlier) > 0 && *format != "summary" && *format != "html" {
			return errors.New("--compare needs --format summary or html")
		}
		switch *format {
		case "summary":
			return dumpSummary(*paths, expandPatterns(*earlier), options)
		case "html":
			return dumpPage(*paths, expandPatterns(*earlier), options)
		case "metrics":
			return pipeline.DumpMetrics(os.Stdout, *paths, options)
		case "pprof":
			return dumpProfile(*paths, options)
		case "json":
			return pipeline.Dump(dump.JSON(os.Stdout), *paths, options)
		case "perfetto":
			return pipeline.Dump(dump.Perfetto(os.Stdout), *paths, options)
		default:
			return pipeline.Dump(dump.Text(os.Stdout), *paths, options)
		}
	}
}

func dumpProfile(paths []string, o exporter.Options) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("a profile is not text: add `> gpu.pb.gz`, and open that with `go tool pprof`")
	}
	notes, err := pipeline.DumpProfile(os.Stdout, paths, o)
	for _, note := range notes {
		say("%s", note)
	}
	return err
}

// dumpSummary prints a run's table, or compares it with an earlier run if there is one.
func dumpSummary(paths, earlierPaths []string, o exporter.Options) error {
	run, err := pipeline.ReadRun(paths, o)
	if len(run.Parts) == 0 {
		return err
	}
	screen := terminal.Screen{Width: terminal.ScreenOf(os.Stdout).Width}
	if len(earlierPaths) == 0 {
		_, printErr := fmt.Print(terminal.Summary(run, screen))
		return errors.Join(err, printErr)
	}

	earlier, earlierErr := pipeline.ReadRun(earlierPaths, o)
	if len(earlier.Parts) == 0 {
		return errors.Join(err, earlierErr)
	}
	_, printErr := fmt.Print(terminal.Compare(earlier, run, screen))
	return errors.Join(err, earlierErr, printErr)
}

// dumpPage is [dumpSummary] for the page.
func dumpPage(paths, earlierPaths []string, o exporter.Options) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("a page is for a browser: add `> gpu.html`, and open that")
	}
	filesOfRuns := [][]string{paths}
	if len(earlierPaths) > 0 {
		filesOfRuns = [][]string{earlierPaths, paths}
	}

	var runs []page.Run
	var faults error
	for _, files := range filesOfRuns {
		run, err := pipeline.ReadPage(files, o)
		faults = errors.Join(faults, err)
		if len(run.Parts) == 0 {
			return faults
		}
		runs = append(runs, run)
	}
	return errors.Join(faults, page.Write(os.Stdout, page.Options{}, runs...))
}

// expandPatterns does as a shell would: a pattern that matches nothing stays, and so gets an error of its own.
func expandPatterns(patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		if len(matches) == 0 {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	return paths
}
