package report

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// leastClassShare is that of a class which the summary names.
const leastClassShare = 0.005

// classLine divides the time in a table of some work by what it does. There is none if no name says that.
func classLine(t totals.Totals, work []totals.Work) []string {
	seconds := t.SecondsByClass()
	var all float64
	for _, s := range seconds {
		all += s
	}

	var shares []string
	saysSomething := false
	for _, class := range largestFirst(seconds) {
		share := seconds[class] / all
		if share < leastClassShare {
			break
		}
		shares = append(shares, percent(share)+" "+classInWords(class))
		saysSomething = saysSomething || class != kernelclass.Unrecognised.String() && class != catalog.UnsplitClass
	}
	if !saysSomething {
		return nil
	}

	estimated := slices.ContainsFunc(work, func(w totals.Work) bool { return w.Estimated })
	return []string{marked("By class: "+strings.Join(shares, ", ")+".", estimated)}
}

func classInWords(class string) string {
	if class == catalog.UnsplitClass {
		return "unsplit graphs"
	}
	return strings.ReplaceAll(class, "_", " ")
}
