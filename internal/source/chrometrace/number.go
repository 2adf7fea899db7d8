package chrometrace

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
)

// wholeNumber reads an integer however JSON spells it: 7, 7.0, 0.7e1 or "7". It is exact, as a float64 would not be
// for a date in nanoseconds.
func wholeNumber(value []byte) (int64, bool) {
	const (
		maxLength = 64 // parsing takes quadratic time
		precision = 256
	)
	text := bytes.Trim(value, `" `)
	if len(text) > maxLength {
		return 0, false
	}
	exact, _, err := big.ParseFloat(string(text), 10, precision, big.ToNearestEven)
	if err != nil {
		return 0, false
	}
	number, accuracy := exact.Int64()
	return number, accuracy == big.Exact && exact.IsInt()
}

// firstNumber returns the first whole number in a value, such as 7 in "stream 7", or 0.
func firstNumber(value []byte) uint64 {
	var number uint64
	start := -1
	for i, c := range value {
		switch {
		case isDigit(c):
			number = number*10 + uint64(c-'0')
			if start < 0 {
				start = i
			}
		case start < 0:
		case c == '.' || c == 'e' || c == 'E':
			if whole, ok := wholeNumber(bytes.TrimRight(value[start:], "] \t\r\n")); ok {
				return uint64(whole)
			}
			return number
		default:
			return number
		}
	}
	return number
}

// threeNumbers reads a list such as [64, 1, 1]. What it lacks is 0.
func threeNumbers[T uint16 | uint32](list []byte) [3]T {
	var numbers [3]T
	for i := range numbers {
		var item []byte
		item, list, _ = bytes.Cut(list, []byte{','})
		numbers[i] = T(firstNumber(item))
	}
	return numbers
}

// nanoseconds reads a number of microseconds, which may be in quotes. None is 0. It reports false if it is negative,
// too large or no number. The digits are read as integers, since a float64 cannot hold both a date and its nanoseconds.
func nanoseconds(value []byte) (int64, bool) {
	const maxDigits = 16 // a date in microseconds has so many

	if isAbsent(value) {
		return 0, true
	}
	if value[0] == '"' {
		value = bytes.Trim(value, `"`)
	}
	microseconds, digits := leadingDigits(value)
	rest := value[digits:]

	var tenths int64 // of a nanosecond. XLA writes 1.408 as 1.4079999999999999, so they are rounded
	if len(rest) > 0 && rest[0] == '.' {
		rest = rest[1:]
		for worth := int64(1000); len(rest) > 0 && isDigit(rest[0]); worth /= 10 {
			tenths += worth * int64(rest[0]-'0')
			rest = rest[1:]
		}
	}

	if digits == 0 || digits > maxDigits || len(rest) > 0 {
		return nanosecondsOfFloat(value)
	}
	return microseconds*1000 + (tenths+5)/10, microseconds < math.MaxInt64/1000
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// leadingDigits returns the number that text starts with, and its length.
func leadingDigits(text []byte) (number int64, digits int) {
	for digits < len(text) && isDigit(text[digits]) {
		number = number*10 + int64(text[digits]-'0')
		digits++
	}
	return number, digits
}

// nanosecondsOfFloat is for microseconds in any other spelling, as with an exponent.
func nanosecondsOfFloat(value []byte) (int64, bool) {
	microseconds, err := strconv.ParseFloat(string(value), 64)
	inRange := microseconds >= 0 && microseconds < math.MaxInt64/1e3
	return int64(math.Round(microseconds * 1e3)), err == nil && inRange
}
