package phrase

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
)

// At returns text such as "at train.py:15, in DataLoader", or "" for no line.
func At(line string) string {
	if line == "" || strings.HasPrefix(line, stacks.After) {
		return line
	}
	return "at " + line
}

// LaunchedAt returns the name of some work, and then its line if that is known.
func LaunchedAt(work, line string) string {
	if line == "" {
		return work
	}
	return work + ", launched " + At(line)
}
