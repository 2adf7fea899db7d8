package chrometrace

import (
	"errors"
	"fmt"
)

// faults gathers what is wrong with a file, in bounded space.
type faults struct {
	few     []error // the first of those that cost an event or a fact
	unnamed int     // the rest of those
	grave   []error // those that cost more
}

const namedFaults = 5

func (f *faults) isFull() bool { return len(f.few) == namedFaults }

func (f *faults) add(err error) {
	if f.isFull() {
		f.unnamed++
	} else {
		f.few = append(f.few, err)
	}
}

// addGrave takes a fault that many small ones must not hide, or nil.
func (f *faults) addGrave(err error) {
	switch {
	case err == nil:
	case len(f.grave) == 2*namedFaults: // only a file of many traces has so many
		f.unnamed++
	default:
		f.grave = append(f.grave, err)
	}
}

func (f *faults) err() error {
	var rest error
	if f.unnamed > 0 {
		rest = fmt.Errorf("and %d more such faults", f.unnamed)
	}
	return errors.Join(errors.Join(f.few...), rest, errors.Join(f.grave...))
}
