package chrometrace

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

// maxValueBytes bounds what the decoder has to hold at once: a value with the white space before it.
const maxValueBytes = 16 << 20

const (
	space       = " \t\r\n"
	punctuation = space + ",:" // between values
)

// lenient is for names, which are the workload's own. The profiler writes them as they are.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// decoder streams a trace's outer object, and the lists and objects directly in it.
type decoder struct {
	*jsontext.Decoder
	rest    io.Reader // what that has not taken yet
	base    int64     // turns its offsets into the file's
	limited *limit.Reader
	file    *failureNoter

	lastFault int64 // the offset of the last text that was not JSON
}

func newDecoder(in io.Reader) *decoder {
	limited := limit.NewReader(in, maxValueBytes, "an event or another value, with the space before it,")
	d := &decoder{limited: limited, file: &failureNoter{Reader: limited}}
	d.restart(d.file, 0)
	return d
}

// restart begins a new document, whose text lies at an offset in the file.
func (d *decoder) restart(text io.Reader, offset int64) {
	d.Decoder = jsontext.NewDecoder(text, lenient...)
	d.rest = text
	d.base = offset
}

// offset is where the last value or token ended.
func (d *decoder) offset() int64 { return d.base + d.InputOffset() }

// failed reports whether reading the file has, as when its gzip stream is cut or a value is over the limit.
func (d *decoder) failed() bool { return d.file.failed }

type failureNoter struct {
	io.Reader
	failed bool
}

func (f *failureNoter) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	f.failed = n == 0 && err != nil && !errors.Is(err, io.EOF)
	return n, err
}

// value reads the value that comes next. It is valid until the decoder reads on.
func (d *decoder) value() (jsontext.Value, error) {
	d.limited.Renew()
	return d.ReadValue()
}

// eachMember calls readValue with each key of the object that comes next, until it fails. It must consume the value.
// Anything but an object has no members.
func (d *decoder) eachMember(readValue func(key string) error) error {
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
func (d *decoder) eachElement(use func(jsontext.Value)) error {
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
func (d *decoder) skip() error {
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

func isCut(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }

func isTooDeep(err error) bool {
	syntactic, isSyntactic := errors.AsType[*jsontext.SyntacticError](err)
	return isSyntactic && syntactic.Err.Error() == "exceeded max depth" // jsontext has no name for it or its limit
}

// explain puts an error of the decoder's in a trace's terms.
func (d *decoder) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case d.limited.Err() != nil:
		return fmt.Errorf("at offset %d: %w", d.offset(), d.limited.Err())
	case isCut(err):
		return fmt.Errorf("the trace is cut at offset %d", d.offset())
	case isTooDeep(err):
		return fmt.Errorf("at offset %d: the nesting is over the limit of 10,000 levels", d.offset())
	}
	return err
}
