package torchtrace

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

// maxValueBytes bounds what the decoder has to hold at once: a value with the white space before it.
const maxValueBytes = 16 << 20

// decoder streams a trace's outer object, and the lists and objects directly in it.
type decoder struct {
	*jsontext.Decoder
	limited *limit.Reader
}

// newDecoder is lenient, because names in traces are the workload's own and the profiler writes them as they are.
func newDecoder(in io.Reader) decoder {
	limited := limit.NewReader(in, maxValueBytes, "an event or another value, with the space before it,")
	return decoder{
		Decoder: jsontext.NewDecoder(limited, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)),
		limited: limited,
	}
}

// value reads the value that comes next. It is valid until the decoder reads on.
func (d decoder) value() (jsontext.Value, error) {
	d.limited.Renew()
	return d.ReadValue()
}

// eachMember calls readValue with each key of the object that comes next, until it fails. It must consume the value.
// Anything but an object has no members.
func (d decoder) eachMember(readValue func(key string) error) error {
	start, err := d.ReadToken()
	if err != nil || start.Kind() != '{' {
		return err
	}
	for d.PeekKind() != '}' {
		key, err := d.ReadToken()
		if err != nil {
			return err
		}
		if err := readValue(key.String()); err != nil {
			return err
		}
	}
	_, err = d.ReadToken()
	return err
}

// eachElement calls use with each element of the list that comes next. An element is valid only during the call.
func (d decoder) eachElement(use func(jsontext.Value)) error {
	d.limited.Renew()
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() != ']' {
		element, err := d.value()
		if err != nil {
			return err
		}
		use(element)
	}
	_, err := d.ReadToken()
	return err
}

// skip passes over the value that comes next. If that is a list or an object, only its parts are bounded in size.
func (d decoder) skip() error {
	skipWhole := func(string) error {
		_, err := d.value()
		return err
	}
	switch d.PeekKind() {
	case '[':
		return d.eachElement(func(jsontext.Value) {})
	case '{':
		d.limited.Renew()
		return d.eachMember(skipWhole)
	}
	return skipWhole("")
}

// readToEnd passes over what follows the document, since a gzip stream is checked only at its end.
func (d decoder) readToEnd() error {
	_, err := io.Copy(io.Discard, d.limited)
	return err
}

// explain puts an error of the decoder's in a trace's terms.
func (d decoder) explain(err error) error {
	syntactic, isSyntactic := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil:
		return nil
	case d.limited.Err() != nil:
		return fmt.Errorf("at offset %d: %w", d.InputOffset(), d.limited.Err())
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the trace is cut at offset %d", d.InputOffset())
	case isSyntactic && fmt.Sprint(syntactic.Err) == "exceeded max depth": // jsontext has no name for it or its limit
		return fmt.Errorf("at offset %d: the nesting is over the limit of 10,000 levels", syntactic.ByteOffset)
	}
	return err
}
