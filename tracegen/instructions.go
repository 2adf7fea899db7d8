package tracegen

import (
	"maps"
	"slices"
)

// instructions counts the PTX instructions that threads ran, by class.
type instructions struct {
	Base
	classes map[string]int
}

func (*instructions) Name() string         { return "instruction" }
func (i *instructions) Initialize(*Launch) { i.classes = map[string]int{} }

func (i *instructions) Event(e *Event) {
	for class, n := range e.Mix {
		if isClass(class) {
			i.classes[class] += n * len(e.Threads)
		}
	}
}

func (i *instructions) Finish(r *Report) {
	for _, class := range slices.Sorted(maps.Keys(i.classes)) {
		r.Count(class, "", i.classes[class])
	}
}
