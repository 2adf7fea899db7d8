// Package terminal lays out a [report.Report] in lines of text: as a summary, or as a comparison of two runs.
package terminal

import (
	"io"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// Screen is the room that there is, in characters. 0 means no limit.
type Screen struct {
	Width int
	Rows  int
}

// ScreenOf returns a terminal's size, or no limits for anything else.
func ScreenOf(w io.Writer) Screen {
	file, ok := w.(*os.File)
	if !ok {
		return Screen{}
	}
	width, rows, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return Screen{}
	}
	return Screen{Width: width, Rows: rows}
}

// Fit cuts a line to a width, unless that is 0.
func Fit(line string, width int) string {
	if width == 0 {
		return line
	}
	return runewidth.Truncate(line, width, "…")
}

// fitAll cuts each line in place.
func fitAll(lines []string, width int) []string {
	for i, line := range lines {
		lines[i] = Fit(line, width)
	}
	return lines
}

// Wrap breaks lines between words, for text of which no part may be cut off.
func Wrap(lines []string, width int) []string {
	const indent = "  "

	var wrapped []string
	for _, line := range lines {
		words := strings.Split(line, " ")
		current := words[0]
		for _, word := range words[1:] {
			if width > 0 && runewidth.StringWidth(current+" "+word) > width {
				wrapped = append(wrapped, current)
				current = indent + word
			} else {
				current += " " + word
			}
		}
		wrapped = append(wrapped, current)
	}
	return fitAll(wrapped, width)
}

// Paragraph is [Wrap] with an empty line after the text, if there is any.
func Paragraph(lines []string, width int) []string {
	if len(lines) == 0 {
		return nil
	}
	return append(Wrap(lines, width), "")
}
