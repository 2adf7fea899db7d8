package cprintf

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

const defaultPrecision = 6

// AppendFloat appends the argument of a conversion that takes no integer. A number under %s prints as under %#g, but
// with no forced point.
func (c Conversion) AppendFloat(out []byte, value float64) []byte {
	prefix := c.sign(math.Signbit(value))
	value = math.Abs(value)
	switch {
	case math.IsNaN(value):
		return c.appendNumber(out, prefix, "nan", false)
	case math.IsInf(value, 0):
		return c.appendNumber(out, prefix, "inf", false)
	}

	verb := byte(unicode.ToLower(rune(c.Verb)))
	var digits, exponent string
	if verb == 'a' {
		prefix += "0x"
		digits, exponent = hexadecimal(value, c.precision)
	} else {
		digits, exponent = decimal(value, verb, c.precision)
	}

	hasPoint := strings.Contains(digits, ".")
	switch {
	case !hasPoint && c.has("#"):
		digits += "."
	case hasPoint && verb == 'g' && !c.has("#"):
		digits = strings.TrimRight(digits, "0")
		digits = strings.TrimSuffix(digits, ".")
	}
	return c.appendNumber(out, prefix, digits+exponent, true)
}

// decimal writes a value that is finite and not negative. The exponent is like "e+05", or empty.
func decimal(value float64, verb byte, precision int) (digits, exponent string) {
	if precision == noPrecision {
		precision = defaultPrecision
	}
	if verb != 'e' && verb != 'f' {
		verb, precision = generalStyle(value, max(precision, 1))
	}

	text := strconv.FormatFloat(value, verb, precision, 64)
	if at := strings.IndexByte(text, 'e'); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// generalStyle chooses between %e and %f as %g does, for the given number of significant digits.
func generalStyle(value float64, significant int) (verb byte, precision int) {
	const lowestFixedExponent = -4

	precision = significant - 1
	_, text, _ := strings.Cut(strconv.FormatFloat(value, 'e', precision, 64), "e")
	exponent, _ := strconv.Atoi(text)
	if exponent >= lowestFixedExponent && exponent < significant {
		return 'f', precision - exponent
	}
	return 'e', precision
}

// The layout of a float64.
const (
	fractionBits   = 52
	exponentBias   = 1023
	bitsPerDigit   = 4
	fractionDigits = fractionBits / bitsPerDigit
)

// hexadecimal writes a value that is finite and not negative as %a does. Unlike strconv, C normalises neither a
// subnormal number nor the carry from rounding.
func hexadecimal(value float64, precision int) (digits, exponent string) {
	mantissa, power := decompose(value)
	if precision != noPrecision && precision < fractionDigits {
		mantissa = roundToEven(mantissa, bitsPerDigit*(fractionDigits-precision))
	}

	all := fmt.Sprintf("%0*x", 1+fractionDigits, mantissa)
	fraction := strings.TrimRight(all[1:], "0")
	if precision != noPrecision {
		fraction = (fraction + strings.Repeat("0", precision))[:precision]
	}

	digits = strings.TrimSuffix(all[:1]+"."+fraction, ".")
	return digits, fmt.Sprintf("p%+d", power)
}

// decompose returns a value's mantissa, with its leading bit, and its power of two.
func decompose(value float64) (mantissa uint64, power int) {
	const leadingBit = 1 << fractionBits

	fraction := math.Float64bits(value) % leadingBit
	biased := int(math.Float64bits(value) >> fractionBits)
	switch {
	case value == 0:
		return 0, 0
	case biased == 0: // subnormal
		return fraction, 1 - exponentBias
	}
	return leadingBit | fraction, biased - exponentBias
}

// roundToEven rounds the low bits of n away. A tie goes to the even neighbour.
func roundToEven(n uint64, bits int) uint64 {
	half := uint64(1) << (bits - 1)
	odd := (n >> bits) & 1
	return (n + half - 1 + odd) >> bits << bits
}
