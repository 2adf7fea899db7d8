package chrometrace

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// The members of a trace's outer object that are read.
const (
	eventsKey   = "traceEvents"
	devicesKey  = "deviceProperties"
	baseTimeKey = "baseTimeNanoseconds"
	rankKey     = "distributedInfo"
)

// place is where in a document the reader is.
type place struct {
	isList   bool   // the document is a list of events, with no object around it
	inEvents bool   // in that list
	member   string // the key of the value that is being read, or ""
	hasEnded bool
}

var errTrailingText = errors.New("the trace is followed by text that is not read")

// readDocument reports whether another document follows.
func (r *reader) readDocument() (more bool, err error) {
	r.place = place{isList: r.in.PeekKind() == '['}
	if r.place.isList {
		err = r.readEvents()
	} else {
		err = r.in.eachMember(r.readMember)
	}
	if err != nil {
		return false, err
	}
	r.place.hasEnded = true
	return r.lookPastTheEnd()
}

// lookPastTheEnd also has a gzip stream checked, which happens only at its end.
func (r *reader) lookPastTheEnd() (more bool, err error) {
	end := r.in.offset()
	if kind := r.in.PeekKind(); kind == '{' || kind == '[' {
		return true, nil
	}

	_, err = r.in.ReadToken()
	switch {
	case errors.Is(err, io.EOF):
		return false, nil
	case r.in.failed():
		return false, err
	case r.resumed && isBadSyntax(err): // what seemed to be the end was that of something in a bad event
		return false, err
	}
	return false, fmt.Errorf("at offset %d: %w", end, errTrailingText)
}

// readMember reads the value of one of the document's keys.
func (r *reader) readMember(key string) error {
	r.clues.noteKey(key)
	r.place.member = key

	var err error
	isList := r.in.PeekKind() == '['
	switch {
	case key == eventsKey && isList:
		err = r.readEvents()
	case key == devicesKey && isList:
		err = r.in.eachElement(r.readDevice)
	case key == baseTimeKey:
		err = r.readValue(r.readBaseTime)
	case key == rankKey:
		err = r.readValue(r.readRank)
	default:
		err = r.in.skip()
	}

	if err == nil {
		r.place.member = ""
	}
	return err
}

func (r *reader) readValue(use func(jsontext.Value)) error {
	value, err := r.in.value()
	if err == nil {
		use(value)
	}
	return err
}

func (r *reader) readEvents() error {
	r.hasEvents = true
	r.place.inEvents = true
	err := r.in.eachElement(func(object jsontext.Value) {
		if err := r.readEvent(object); err != nil {
			r.countLoss()
			r.noteBadEvent(r.in.offset()-int64(len(object)), object, err)
		}
		r.endBatchIfFull()
	})
	r.place.inEvents = err != nil
	return err
}
