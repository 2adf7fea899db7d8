package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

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
