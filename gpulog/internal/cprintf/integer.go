package cprintf

import (
	"strconv"
	"strings"
)

// TakesInteger reports whether the conversion is of an integer, a character or a pointer.
func (c Conversion) TakesInteger() bool { return strings.IndexByte("cpdiouxX", c.Verb) >= 0 }

// AppendInteger appends the argument of a conversion that takes an integer.
func (c Conversion) AppendInteger(out []byte, n uint64) []byte {
	switch {
	case c.Verb == 'c':
		return c.AppendText(out, string([]byte{byte(n)}))
	case c.Verb == 'p' && n == 0:
		return c.AppendText(out, "(nil)")
	case c.Verb == 'p':
		return c.AppendText(out, "0x"+strconv.FormatUint(n, 16))
	}

	prefix, digits := c.integerParts(n)
	return c.appendNumber(out, prefix, digits, c.precision == noPrecision)
}

// integerParts narrows n to the conversion's bits. It returns its sign or "0x", and its digits.
func (c Conversion) integerParts(n uint64) (prefix, digits string) {
	unused := 64 - c.bits
	unsigned := n << unused >> unused
	signed := int64(n<<unused) >> unused

	switch c.Verb {
	case 'd', 'i':
		magnitude := unsigned
		if signed < 0 {
			magnitude = -uint64(signed)
		}
		return c.sign(signed < 0), c.digits(magnitude, 10)
	case 'o':
		digits = c.digits(unsigned, 8)
		if c.has("#") && !strings.HasPrefix(digits, "0") {
			digits = "0" + digits
		}
		return "", digits
	case 'x', 'X':
		if c.has("#") && unsigned != 0 {
			prefix = "0x"
		}
		return prefix, c.digits(unsigned, 16)
	}
	return "", c.digits(unsigned, 10)
}

// digits writes n with at least as many digits as the precision. Zero needs none.
func (c Conversion) digits(n uint64, base int) string {
	if n == 0 && c.precision == 0 {
		return ""
	}
	digits := strconv.FormatUint(n, base)
	return strings.Repeat("0", max(0, c.precision-len(digits))) + digits
}
