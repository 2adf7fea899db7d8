// Package cprintf formats values as C's printf does, to the byte. Go's fmt differs from it in flags, in %g and %a, and
// in how it writes what is not finite.
package cprintf

import (
	"regexp"
	"strconv"
	"strings"
)

// maxWidth caps widths and precisions, which come from the workload.
const maxWidth = 4096

// noPrecision stands for a precision that was not given.
const noPrecision = -1

// Conversion is one specification in a format, such as %-8.3f.
type Conversion struct {
	Verb      byte
	flags     string
	width     int // a negative one means the same as the flag "-"
	precision int
	bits      int // of an integer, by its length modifier
}

// Plain has no flags, width, precision or verb. It is for an argument that has no format.
var Plain = Conversion{precision: noPrecision}

// syntax matches a conversion. Its groups are numbered below.
var syntax = regexp.MustCompile(`^%([-+ #0]*)(\*|\d*)(\.\*|\.\d*)?(hh|h|ll|[ljzt])?([cdiouxXaAeEfFgGsp])`)

const (
	flagsGroup = 1 + iota
	widthGroup
	precisionGroup
	lengthGroup
	verbGroup
)

// Parse reads the conversion at the start of format, and returns it with its length in bytes. The length is 0 if there
// is none. Parse calls star for each width or precision that an argument gives.
func Parse(format string, star func() int) (Conversion, int) {
	groups := syntax.FindStringSubmatch(format)
	if groups == nil {
		return Conversion{}, 0
	}

	c := Conversion{
		Verb:      groups[verbGroup][0],
		flags:     groups[flagsGroup],
		width:     number(groups[widthGroup], star),
		precision: noPrecision,
		bits:      integerBits(groups[lengthGroup]),
	}
	if digits, given := strings.CutPrefix(groups[precisionGroup], "."); given {
		c.precision = max(noPrecision, number(digits, star))
	}
	return c, len(groups[0])
}

func number(text string, star func() int) int {
	n, _ := strconv.Atoi(text) // 0 for no digits, and the largest int for too many
	if text == "*" {
		n = star()
	}
	return max(-maxWidth, min(n, maxWidth))
}

func integerBits(lengthModifier string) int {
	switch lengthModifier {
	case "hh":
		return 8
	case "h":
		return 16
	case "":
		return 32
	}
	return 64
}

// Precision returns the precision, and whether one was given.
func (c Conversion) Precision() (int, bool) { return c.precision, c.precision != noPrecision }

func (c Conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

// sign returns what stands before a signed number.
func (c Conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

func (c Conversion) isUpper() bool { return c.Verb < 'a' }

// AppendText appends text, padded to the width. It does not apply the precision.
func (c Conversion) AppendText(out []byte, text string) []byte {
	return c.appendPadded(out, "", text, false)
}

// appendNumber is appendPadded in the verb's letter case.
func (c Conversion) appendNumber(out []byte, prefix, digits string, zerosAllowed bool) []byte {
	if c.isUpper() {
		prefix = strings.ToUpper(prefix)
		digits = strings.ToUpper(digits)
	}
	return c.appendPadded(out, prefix, digits, zerosAllowed)
}

// appendPadded pads to the width. Zeros go between prefix and body, and spaces outside both.
func (c Conversion) appendPadded(out []byte, prefix, body string, zerosAllowed bool) []byte {
	width := max(c.width, -c.width)
	padding := max(0, width-len(prefix)-len(body))
	switch {
	case c.has("-") || c.width < 0:
		return append(out, prefix+body+strings.Repeat(" ", padding)...)
	case zerosAllowed && c.has("0"):
		return append(out, prefix+strings.Repeat("0", padding)+body...)
	}
	return append(out, strings.Repeat(" ", padding)+prefix+body...)
}
