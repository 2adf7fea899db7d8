package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// mergeFiles adds up the files of a run, but counts no record twice. It says what it did wherever there was a choice.
func mergeFiles(all []*runFile) terminal.Run {
	var run terminal.Run
	for _, f := range all {
		switch {
		case f.err == nil:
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
	return run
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

// withoutRepeats keeps the fullest of the files that hold the same records, and has a line for each of the others.
func withoutRepeats(all []*runFile) (counted []*runFile, repeats []string) {
	places := map[string][]int{} // in counted, of the files that have had each sign
	for _, f := range all {
		if len(f.parts) == 0 {
			continue
		}
		signs := f.signs()
		i := len(counted)
		for _, sign := range signs {
			for _, place := range places[sign] {
				if place < i && f.sameRecords(counted[place]) {
					i = place
				}
			}
		}
		for _, sign := range signs {
			places[sign] = append(places[sign], i)
		}
		if i == len(counted) {
			counted = append(counted, f)
			continue
		}

		repeat := f
		if compareFullness(f, counted[i]) > 0 {
			repeat = counted[i]
			counted[i] = f
		}
		repeats = append(repeats, fmt.Sprintf("Not counted again: %s has the records of %s", repeat.name, counted[i].name))
	}
	return counted, repeats
}

// signs returns texts of which two files with the same records share at least one, so that few pairs are compared.
func (f *runFile) signs() []string {
	signs := []string{fmt.Sprint("gist ", f.gist.ranks, f.gist.records)}
	if f.summaryID != "" {
		signs = append(signs, "summary "+f.summaryID)
	}
	for kind, mark := range f.origin.First {
		signs = append(signs, kind+" "+mark)
	}
	if f.gist.records == 0 || f.isQUDAs { // a second reading of one of QUDA's traces finds nothing new
		signs = append(signs, "any")
	}
	return signs
}

// sameRecords goes by the surest sign that both files have.
func (f *runFile) sameRecords(other *runFile) bool {
	switch {
	case os.SameFile(f.info, other.info):
		return true
	case f.summaryID != "" && other.summaryID != "":
		return f.summaryID == other.summaryID
	case len(f.origin.First) > 0 && len(other.origin.First) > 0:
		return f.origin.sharesRecords(&other.origin)
	default:
		return f.gist.matches(other.gist)
	}
}

// compareFullness prefers more records, then a file that is whole, then one that keeps more ranks apart. Last it
// prefers a summary, which also knows what its exporter did not deliver.
func compareFullness(a, b *runFile) int {
	return cmp.Or(
		cmp.Compare(a.gist.records, b.gist.records),
		compareBools(a.err == nil, b.err == nil),
		cmp.Compare(max(1, len(a.rankParts())), max(1, len(b.rankParts()))),
		compareBools(a.summaryID != "", b.summaryID != ""),
	)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// rankParts returns the names of the file's parts that are ranks.
func (f *runFile) rankParts() []string {
	names := slices.Collect(maps.Keys(f.parts))
	return slices.DeleteFunc(names, func(name string) bool { return name == phrase.NoRank || name == f.name })
}

// gist is enough of a file's totals to know them again, for files that do not say where their records came from.
type gist struct {
	ranks   []string
	records float64
	seconds float64 // of kernels and graphs
}

func gistOf(t totals.Totals) gist {
	records, _ := t.Sum("gpu_exporter_records_total")
	kernels, _ := t.Sum("gpu_kernel_seconds_total")
	graphs, _ := t.Sum("gpu_graph_seconds_total")
	return gist{ranks: busyRanks(t), records: records, seconds: kernels + graphs}
}

// matches relies on measured times, which two runs do not repeat to the nanosecond. Without any it is false.
func (g gist) matches(other gist) bool {
	const rounding = 1e-13 // of sums in another order

	sameTime := math.Abs(g.seconds-other.seconds) < rounding*g.seconds
	return sameTime && g.records == other.records && slices.Equal(g.ranks, other.ranks)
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
