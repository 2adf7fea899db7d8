package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace"
)

// mergeFiles adds up the files of a run, but counts no record twice. It says what it did wherever there was a choice.
func mergeFiles(all []*runFile) (run report.Run, counted []*runFile) {
	for _, f := range all {
		switch {
		case f.err == nil:
		case errors.Is(f.err, chrometrace.ErrNoWork):
			run.Missing = append(run.Missing, "File with no GPU work: "+f.name)
		case len(f.parts) == 0:
			run.Missing = append(run.Missing, "File that could not be read: "+f.name)
		default:
			run.Missing = append(run.Missing, "File that is cut or damaged: "+f.name)
		}
	}

	counted, repeats := withoutRepeats(all)
	parts := groups{}
	jobs := groups{}
	for _, f := range counted {
		for name, part := range f.parts {
			parts.add(name, part)
		}
		for id, job := range f.jobs {
			jobs.add(id, job)
		}
	}
	run.Parts = parts.merged()
	run.Jobs = jobs.merged()

	run.Notes = slices.Concat(firstFew(repeats, "files that were not counted again"),
		firstFew(sharedRanks(counted), "ranks that are sums of several files"))
	return run, counted
}

// groups gathers totals under their names.
type groups map[string][]totals.Totals

func (g groups) add(name string, t totals.Totals) { g[name] = append(g[name], t) }

func (g groups) merged() map[string]totals.Totals {
	merged := map[string]totals.Totals{}
	for name, all := range g {
		merged[name] = totals.Merge(all...)
	}
	return merged
}

// rankParts returns the names of the file's parts that are ranks.
func (f *runFile) rankParts() []string {
	names := slices.Collect(maps.Keys(f.parts))
	return slices.DeleteFunc(names, func(name string) bool { return name == phrase.NoRank || name == f.name })
}

// sharedRanks has a line for each rank that is in several files.
func sharedRanks(counted []*runFile) []string {
	filesOfRank := map[string][]string{}
	for _, f := range counted {
		ranks := f.rankParts()
		for _, rank := range f.gist.ranks { // a summary of several ranks is one part
			if name := phrase.RankName(rank); rank != "" && !slices.Contains(ranks, name) {
				ranks = append(ranks, name)
			}
		}
		for _, rank := range ranks {
			filesOfRank[rank] = append(filesOfRank[rank], f.name)
		}
	}

	var lines []string
	for _, rank := range slices.Sorted(maps.Keys(filesOfRank)) {
		if names := filesOfRank[rank]; len(names) > 1 {
			lines = append(lines, fmt.Sprintf("Added up: %s is in %s", rank, strings.Join(names, " and ")))
		}
	}
	return lines
}

// firstFew keeps a job of many ranks from filling the screen with lines that are all alike.
func firstFew(lines []string, theRestAre string) []string {
	const few = 3

	if len(lines) <= few+1 {
		return lines
	}
	return append(lines[:few], fmt.Sprintf("and %d more %s", len(lines)-few, theRestAre))
}
