package tracegen

import (
	"maps"
	"slices"
)

// instructions counts the PTX instructions that threads ran, by class.
type instructions struct {
	Base
	byClass map[string]int
}

func (*instructions) Name() string { return "instruction" }

func (i *instructions) Initialize(*Launch) { i.byClass = map[string]int{} }

func (i *instructions) Event(e *Event) {
	for key, count := range e.Mix {
		if isInstructionClass(key) {
			i.byClass[key] += count * len(e.Threads)
		}
	}
}

func (i *instructions) Finish(r *Report) {
	for _, class := range slices.Sorted(maps.Keys(i.byClass)) {
		r.Count(class, wholeLaunch, i.byClass[class])
	}
}
