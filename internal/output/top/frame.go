package top

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
)

// line is one of a frame.
type line struct {
	text string
	role role
}

// role decides a line's style.
type role int

const (
	body role = iota
	heading
	trouble
	hint
)

func linesOf(r role, texts ...string) []line {
	var lines []line
	for _, text := range texts {
		lines = append(lines, line{text: text, role: r})
	}
	return lines
}

// frame returns as many lines as the screen has, and none wider.
func (v *view) frame(s terminal.Screen) []line {
	r := v.reading.report
	if r != nil && v.narrowed {
		r = r.Only(v.workload)
	}

	last := append(lossLines(r), line{text: v.keys(), role: hint})
	room := s
	room.Rows = max(1, s.Rows-strings.Count(v.title, "\n")-1-len(last))
	middle := linesOf(trouble, terminal.Wrap([]string{v.reading.period}, s.Width)...)
	if r != nil {
		middle = v.tabLines(r, room)
	}
	middle = append(middle, make([]line, room.Rows)...)[:room.Rows]

	all := slices.Concat(linesOf(body, strings.Split(v.title+v.status(), "\n")...), middle, last)
	for i := range all {
		all[i].text = terminal.Fit(all[i].text, s.Width)
	}
	return all[:min(len(all), s.Rows)]
}

// status says what the figures are of, and how they are ordered.
func (v *view) status() string {
	if v.reading.report == nil {
		return ""
	}
	status := "; " + v.reading.period
	if v.narrowed {
		status += "; only " + v.workload
	}
	if v.list.sortBy != "" {
		status += "; by " + v.list.sortBy
	}
	if v.list.reversed {
		status += "; reversed"
	}
	if v.list.offset > 0 {
		status += fmt.Sprintf("; from row %d", v.list.offset+1)
	}
	return status
}

// keys fits 80 columns.
func (v *view) keys() string {
	var keys []string
	for t := range tabs {
		if t == v.tab {
			keys = append(keys, fmt.Sprintf("[%s]", t))
		} else {
			keys = append(keys, fmt.Sprintf("%d %s", t+1, t))
		}
	}
	return "q quit  s sort  w workload  " + strings.Join(keys, "  ")
}

// lossLines keeps in sight, on every tab, that something is missing.
func lossLines(r *report.Report) []line {
	if r == nil {
		return nil
	}
	sentences, isWhole := r.Losses()
	if isWhole {
		return nil
	}
	return linesOf(trouble, strings.Join(sentences, " "))
}
