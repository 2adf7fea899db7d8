package gpulog

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/cprintf"
)

// NamedArg is an argument whose conversion follows "name=" in its format.
type NamedArg struct {
	Name string
	Arg
	Text string // as it stands in the message
}

// maxMessage is the length in bytes at which formatting stops, since a workload chooses the widths.
const maxMessage = 64 << 10

// Message formats record i as C's printf would. Vectors, arrays and lists apply their conversion to each element, and
// structs print as hex. A site that is not a Line gives its name and values.
func (l *Log) Message(i int) (string, []NamedArg) {
	args := l.Args(i)
	if l.Site.Kind == Line {
		return sprintf(l.Site.Format, args)
	}

	out := []byte(l.Site.Format)
	for _, arg := range args {
		out = append(out, ' ')
		out = appendArg(out, cprintf.Plain, arg)
	}
	return string(out), nil
}

// sprintf copies what it cannot convert, for want of an argument or of a known verb, as it stands.
func sprintf(format string, args []Arg) (string, []NamedArg) {
	var out []byte
	var named []NamedArg
	star := func() int {
		if len(args) == 0 || args[0].Len() == 0 {
			return 0
		}
		n := int32(args[0].Bits(0))
		args = args[1:]
		return int(n)
	}

	for len(out) < maxMessage {
		percent := strings.IndexByte(format, '%')
		if percent < 0 {
			return string(out) + format, named
		}
		literal := format[:percent]
		out = append(out, literal...)
		format = format[percent:]

		conversion, length := cprintf.Parse(format, star)
		switch {
		case length == 0:
			out = append(out, '%')
			format = strings.TrimPrefix(format[1:], "%")
		case len(args) == 0:
			out = append(out, format[:length]...)
		default:
			start := len(out)
			out = appendArg(out, conversion, args[0])
			if name := nameBefore(literal); name != "" {
				named = append(named, NamedArg{Name: name, Arg: args[0], Text: string(out[start:])})
			}
			args = args[1:]
		}
		format = format[length:]
	}
	return string(out) + "…", named
}

var trailingName = regexp.MustCompile(`[A-Za-z_][\w.]*=$`)

// nameBefore returns the name in text that ends in "name=", or "".
func nameBefore(text string) string {
	if !strings.HasSuffix(text, "=") {
		return ""
	}
	return strings.TrimSuffix(trailingName.FindString(text), "=")
}

func appendArg(out []byte, c cprintf.Conversion, arg Arg) []byte {
	switch {
	case arg.Shape == Scalar:
		return appendElement(out, c, arg, 0)
	case arg.Shape == String:
		return c.AppendText(out, textWithin(c, arg))
	case arg.Shape == Vector:
		return appendElements(out, c, arg, '(', ')')
	case arg.Shape == Struct, c.Verb == 's': // under %s, an array or a list holds structs
		return c.AppendText(out, hex.EncodeToString(arg.Bytes))
	}
	return appendElements(out, c, arg, '[', ']')
}

// textWithin applies a conversion's precision to a string. One past the string's bytes leaves its ellipsis whole.
func textWithin(c cprintf.Conversion, arg Arg) string {
	text := arg.Text()
	precision, given := c.Precision()
	if given && precision <= len(bytes.TrimRight(arg.Bytes, "\x00")) {
		return text[:min(precision, len(text))]
	}
	return text
}

func appendElements(out []byte, c cprintf.Conversion, arg Arg, opening, closing byte) []byte {
	out = append(out, opening)
	for i := 0; i < arg.Len() && len(out) < maxMessage; i++ {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = appendElement(out, c, arg, i)
	}
	return append(out, closing)
}

func appendElement(out []byte, c cprintf.Conversion, arg Arg, i int) []byte {
	switch {
	case c.Verb == cprintf.Plain.Verb:
		return appendShortest(out, arg, i)
	case c.TakesInteger():
		return c.AppendInteger(out, arg.Bits(i))
	}
	return c.AppendFloat(out, arg.Float(i))
}

// appendShortest writes an element by its own type, with no more digits than it takes to read it back.
func appendShortest(out []byte, arg Arg, i int) []byte {
	switch {
	case arg.Type == Float64:
		return strconv.AppendFloat(out, arg.Float(i), 'g', -1, 64)
	case arg.Type.Float():
		return strconv.AppendFloat(out, arg.Float(i), 'g', -1, 32)
	case arg.Type.Signed():
		return strconv.AppendInt(out, int64(arg.Bits(i)), 10)
	}
	return strconv.AppendUint(out, arg.Bits(i), 10)
}
