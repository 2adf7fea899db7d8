package terminal

import "github.com/gpuexporter/gpu-exporter/internal/output/report"

// mostWarmUpRows holds on a screen of limited height. Elsewhere all kernels are listed, so that no count is lost.
const mostWarmUpRows = 6

// Options returns those of a report that is to fit the screen.
func (s Screen) Options() report.Options {
	const mostPartsOnAScreen = 3

	o := report.Options{MostRanks: rankTableRows(s)}
	if s.Width > 0 {
		o.MostParts = mostPartsOnAScreen
	}
	return o
}

// errorRows lets the errors take up to half of a screen.
func errorRows(s Screen) int {
	const otherLines = 2 // the heading and an empty line
	if s.Rows <= 0 {
		return 0
	}
	return max(2, s.Rows/2-otherLines)
}

// rankTableRows has room for the ranks of one node.
func rankTableRows(s Screen) int {
	const (
		fewest = 3
		most   = 8
	)
	if s.Rows <= 0 {
		return most
	}
	return min(max(fewest, s.Rows/5), most)
}

func minorTableRows(s Screen) int {
	if s.Rows <= 0 {
		return 0
	}
	return max(2, s.Rows/8)
}

// kernelRows returns the lines of a screen that others have not taken.
func kernelRows(s Screen, linesTaken int) int {
	const (
		fewest     = 3
		otherLines = 2 // the heading and an empty line
	)
	if s.Rows <= 0 {
		return 0
	}
	return max(fewest, s.Rows-linesTaken-otherLines)
}
