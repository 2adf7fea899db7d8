package top

import (
	"math"
	"slices"
	"strconv"

	"github.com/gdamore/tcell/v3"
)

// view is a reading, and what the user has chosen to see of it.
type view struct {
	title   string
	reading reading

	tab      tab
	workload string // the only one that is shown, if narrowed
	narrowed bool
	list     list
}

// list is the state of the part of a tab that sorts and scrolls.
type list struct {
	sortBy   string // a heading, or "" for the table's own order
	reversed bool
	offset   int // rows that are scrolled past

	// As they were last drawn:
	headings []string // that it can be sorted by
	page     int      // rows
}

// press follows any key but those that quit. A frame brings the offset back into its range.
func (v *view) press(key *tcell.EventKey) {
	const farEnd = math.MaxInt32

	l := &v.list
	switch letter := key.Str(); {
	case key.Key() == tcell.KeyDown, letter == "j":
		l.offset++
	case key.Key() == tcell.KeyUp, letter == "k":
		l.offset--
	case key.Key() == tcell.KeyPgDn, letter == " ":
		l.offset += l.page
	case key.Key() == tcell.KeyPgUp:
		l.offset -= l.page
	case key.Key() == tcell.KeyHome:
		l.offset = 0
	case key.Key() == tcell.KeyEnd:
		l.offset = farEnd
	case key.Key() == tcell.KeyRight, key.Key() == tcell.KeyTab:
		v.open((v.tab + 1) % tabs)
	case key.Key() == tcell.KeyLeft:
		v.open((v.tab + tabs - 1) % tabs)
	case letter == "s":
		l.sortBy, _ = after(l.headings, l.sortBy, l.sortBy != "")
		l.reversed = false
		l.offset = 0
	case letter == "r":
		l.reversed = !l.reversed
		l.offset = 0
	case letter == "w":
		v.nextWorkload()
	default:
		if number, _ := strconv.Atoi(letter); number >= 1 && number <= int(tabs) {
			v.open(tab(number - 1))
		}
	}
}

func (v *view) open(t tab) {
	v.tab = t
	v.list = list{}
}

// nextWorkload goes through each in turn, and then shows all again.
func (v *view) nextWorkload() {
	if v.reading.report != nil {
		v.workload, v.narrowed = after(v.reading.report.WorkloadNames(), v.workload, v.narrowed)
		v.list.offset = 0
	}
}

// after returns the choice that follows the present one, or the first if none is chosen. After the last there is none.
func after(choices []string, present string, isChosen bool) (next string, found bool) {
	i := 0
	if isChosen {
		i = slices.Index(choices, present) + 1
	}
	if i == len(choices) {
		return "", false
	}
	return choices[i], true
}
