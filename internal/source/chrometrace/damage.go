package chrometrace

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// PyTorch's profiler pastes names and values into its JSON as they are. So a quote in an annotation, a Windows path or
// an empty description of a process group is enough to spoil a trace. This file makes that cost only the one event.

func (r *reader) canResumeAfter(err error) bool { return isBadSyntax(err) && !r.in.failed() }

// resumeAfter passes over the text that caused an error, and reads the rest of the document.
func (r *reader) resumeAfter(syntaxErr error) (more bool, err error) {
	r.resumed = true
	bad, err := r.in.skipDamage(syntaxErr, r.place.isList)
	r.useDamage(bad)
	r.endBatchIfFull()
	if err != nil || bad.endsFile {
		return false, err
	}
	return r.readDocument()
}

// useDamage counts and names text that is not JSON, and takes from it what is whole.
func (r *reader) useDamage(bad damage) {
	why := fmt.Errorf("it is not valid JSON: %w", bad.cause)
	switch {
	case r.place.hasEnded, len(bad.text) == 0:
		// This is the rest of an event that has been counted, or a comma too many or too few.
	case r.place.inEvents && bad.text[0] == ']', r.place.member == "" && string(bytes.TrimSpace(bad.text)) == "}":
		// This is a comma after the last event, or after the last member.
	case r.place.inEvents && bad.text[0] == '{':
		if r.rescueWork(bad.text) {
			why = fmt.Errorf("it is kept without its last args, which are not valid JSON: %w", bad.cause)
		} else {
			r.countLoss()
		}
		r.noteBadEvent(bad.offset, bad.text, why)
	case r.place.inEvents:
		r.countLoss()
		r.faults.add(fmt.Errorf("the text among the events at offset %d: %w", bad.offset, why))
	case r.place.member == "":
		r.faults.add(fmt.Errorf("the text at offset %d: %w", bad.offset, why))
	default:
		if r.place.member == rankKey {
			r.readRank(wholeMembers(bad.text, 0))
		}
		r.faults.add(fmt.Errorf("the metadata %.40q at offset %d: %w", r.place.member, bad.offset, why))
	}
}

// rescueWork reads a kernel or a copy whose fault lies in its args, which come last. The profiler adds what it knows of
// a collective at their end, so otherwise a trace could lose all of its communication.
func (r *reader) rescueWork(text []byte) bool {
	if !bytes.Contains(text, []byte(`"stream"`)) { // most bad events are the host's
		return false
	}
	object := wholeMembers(text, 1)
	var e event
	isWork := e.parse(object) && e.category.isWork()
	hasAllButArgs := e.name != nil && e.ts != nil && e.dur != nil && e.args != nil
	return isWork && hasAllButArgs && r.readEvent(object) == nil
}

// wholeMembers returns an object with the members that come before the first fault in one. If the fault is in an inner
// object, down to a depth, the same is kept of that. Any other value gives an empty object.
func wholeMembers(object []byte, depth int) []byte {
	d := jsontext.NewDecoder(bytes.NewReader(object), lenient...)
	if start, err := d.ReadToken(); err != nil || start.Kind() != '{' {
		return []byte("{}")
	}

	whole := d.InputOffset()
	for d.PeekKind() == '"' {
		if _, err := d.ReadToken(); err != nil {
			break
		}
		afterKey := d.InputOffset()
		isObject := d.PeekKind() == '{'

		_, err := d.ReadValue()
		if err != nil && isObject && depth > 0 {
			inner := wholeMembers(bytes.TrimLeft(object[afterKey:], punctuation), depth-1)
			return slices.Concat(object[:afterKey], []byte(":"), inner, []byte("}"))
		}
		// A value that no comma follows may be only the start of one, as 12 is of 12x4.
		if err != nil || !bytes.HasPrefix(bytes.TrimLeft(object[d.InputOffset():], space), []byte(",")) {
			break
		}
		whole = d.InputOffset()
	}
	return slices.Concat(object[:whole], []byte("}"))
}

// nameSyntax finds an event's name even if that has raw quotes.
var nameSyntax = regexp.MustCompile(`(?s)"name"\s*:\s*"(.*?)"\s*(?:,\s*"\w+"\s*:|})`)

func (r *reader) noteBadEvent(offset int64, text []byte, why error) {
	const searched = 32 << 10

	if r.faults.isFull() { // a trace may have millions, and the name is slow to find
		r.faults.add(why)
		return
	}
	what := "the event"
	if match := nameSyntax.FindSubmatch(text[:min(len(text), searched)]); match != nil {
		what = fmt.Sprintf("the event %.60q", match[1])
	}
	r.faults.add(fmt.Errorf("%s at offset %d: %w", what, offset, why))
}

// isBadSyntax reports text that is not JSON, as opposed to text that is cut or nested too deeply.
func isBadSyntax(err error) bool {
	_, isSyntactic := errors.AsType[*jsontext.SyntacticError](err)
	return isSyntactic && !isCut(err) && !isTooDeep(err)
}
