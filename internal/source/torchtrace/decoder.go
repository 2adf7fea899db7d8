package torchtrace

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// decoder streams a trace's outer object and lists.
type decoder struct{ *jsontext.Decoder }

// newDecoder is lenient, because names in traces are the workload's own and the profiler writes them as they are.
func newDecoder(in io.Reader) decoder {
	return decoder{jsontext.NewDecoder(in, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))}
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
	return nil
}

// eachElement calls use with each element of the list that comes next. An element is valid only during the call.
func (d decoder) eachElement(use func(jsontext.Value)) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() != ']' {
		element, err := d.ReadValue()
		if err != nil {
			return err
		}
		use(element)
	}
	_, err := d.ReadToken()
	return err
}
