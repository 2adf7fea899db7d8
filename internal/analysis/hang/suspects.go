package hang

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// OneOf starts what [Describe] says of several suspects.
const OneOf = "one of "

// Describe names the suspects of some streams in a line, as in "gemm" or "one of gemm, 3 × add and 2 more".
func Describe(streams []Stream) string {
	const mostNamed = 5

	var names []string
	for _, stream := range streams {
		names = append(names, stream.names()...)
	}

	switch {
	case len(names) <= 1:
		return strings.Join(names, "")
	case len(names) <= mostNamed:
		return OneOf + strings.Join(names, ", ")
	default:
		return OneOf + fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
}

// names has each kernel once, from however many stacks it was launched.
func (s *Stream) names() []string {
	var names []string
	launches := map[string]int{}
	for _, suspect := range s.Suspects {
		name := suspect.Name.Label
		if _, known := launches[name]; !known {
			names = append(names, name)
		}
		launches[name] += suspect.Launches
	}

	for i, name := range names {
		if launches[name] > 1 {
			names[i] = fmt.Sprintf("%d × %s", launches[name], name)
		}
	}
	return names
}

// Lines says where the suspects of some streams were launched, as in "train.py:9" or "a.py:1 or b.py:2 or elsewhere".
// It is short enough for a label, and "" if no line is known.
func Lines(streams []Stream) string {
	const (
		or        = " or "
		elsewhere = or + "elsewhere"
		room      = text.MaxLabel - len(elsewhere)
	)

	var named []string
	var hasMore bool
	for _, stream := range streams {
		for _, suspect := range stream.Suspects {
			if slices.Contains(named, suspect.Line) {
				continue
			}
			with := append(named, suspect.Line)
			if suspect.Line == "" || utf8.RuneCountInString(strings.Join(with, or)) > room {
				hasMore = true
			} else {
				named = with
			}
		}
	}

	if len(named) > 0 && hasMore {
		return strings.Join(named, or) + elsewhere
	}
	return strings.Join(named, or)
}
