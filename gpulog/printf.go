package gpulog

import (
	"bytes"
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// NamedArg is an argument whose conversion follows "name=" in its format.
type NamedArg struct {
	Name string
	Arg
	Text string // as it stands in the message
}

// Message formats record i as C's printf would. Vectors, arrays and lists apply their conversion
// to each element, and structs print as hex. A site that is not a Line gives its name and values.
func (l *Log) Message(i int) (string, []NamedArg) {
	args := l.Args(i)
	if l.Site.Kind == Line {
		return sprintf(l.Site.Format, args)
	}
	out := []byte(l.Site.Format)
	for _, a := range args {
		out = conversion{verb: 'v', precision: -1}.arg(append(out, ' '), a)
	}
	return string(out), nil
}

// Widths come from the workload, so they are capped.
const (
	maxWidth   = 4096
	maxMessage = 64 << 10
)

type conversion struct {
	flags            string
	width, precision int // precision is -1 when not given
	bits             int // of an integer, after its length modifier
	verb             byte
}

var (
	conversionSyntax = regexp.MustCompile(`^%([-+ #0]*)(\*|\d*)(\.\*|\.\d*)?(hh|h|ll|[ljzt])?([cdiouxXaAeEfFgGsp])`)
	trailingName     = regexp.MustCompile(`([A-Za-z_][\w.]*)=$`)
)

func sprintf(format string, args []Arg) (string, []NamedArg) {
	var out []byte
	var named []NamedArg
	number := func(text string) int {
		n, _ := strconv.Atoi(text)
		if text == "*" && len(args) > 0 && args[0].Len() > 0 {
			n, args = int(int32(args[0].Bits(0))), args[1:]
		}
		return max(-maxWidth, min(n, maxWidth))
	}
	for len(out) < maxMessage {
		at := strings.IndexByte(format, '%')
		if at < 0 {
			return string(out) + format, named
		}
		literal := format[:at]
		out, format = append(out, literal...), format[at:]
		m := conversionSyntax.FindStringSubmatch(format)
		if m == nil {
			out, format = append(out, '%'), strings.TrimPrefix(format[1:], "%")
			continue
		}
		c := conversion{flags: m[1], width: number(m[2]), precision: -1, bits: 64, verb: m[5][0]}
		if m[3] != "" {
			c.precision = max(-1, number(m[3][1:]))
		}
		if bits, ok := map[string]int{"": 32, "h": 16, "hh": 8}[m[4]]; ok {
			c.bits = bits
		}
		if format = format[len(m[0]):]; len(args) == 0 {
			out = append(out, m[0]...)
			continue
		}
		from := len(out)
		out = c.arg(out, args[0])
		if strings.HasSuffix(literal, "=") {
			if name := trailingName.FindStringSubmatch(literal); name != nil {
				named = append(named, NamedArg{name[1], args[0], string(out[from:])})
			}
		}
		args = args[1:]
	}
	return string(out) + "…", named
}

func (c conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

func (c conversion) arg(out []byte, a Arg) []byte {
	brackets := "[]"
	switch a.Shape {
	case Scalar:
		return c.element(out, a, 0)
	case Struct:
		return c.pad(out, "", hex.EncodeToString(a.Bytes), false)
	case String:
		s := a.Text()
		if c.precision >= 0 && c.precision <= len(bytes.TrimRight(a.Bytes, "\x00")) {
			s = s[:min(c.precision, len(s))]
		}
		return c.pad(out, "", s, false)
	case Vector:
		brackets = "()"
	default:
		if c.verb == 's' { // a list of structs
			return c.pad(out, "", hex.EncodeToString(a.Bytes), false)
		}
	}
	out = append(out, brackets[0])
	for i := 0; i < a.Len() && len(out) < maxMessage; i++ {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = c.element(out, a, i)
	}
	return append(out, brackets[1])
}

func (c conversion) element(out []byte, a Arg, i int) []byte {
	switch {
	case c.verb == 'v' && a.Type.Float():
		return strconv.AppendFloat(out, a.Float(i), 'g', -1, max(32, 8*a.Type.Size()))
	case c.verb == 'v' && a.Type.Signed():
		return strconv.AppendInt(out, int64(a.Bits(i)), 10)
	case c.verb == 'v':
		return strconv.AppendUint(out, a.Bits(i), 10)
	case c.verb == 'c':
		return c.pad(out, "", string([]byte{byte(a.Bits(i))}), false)
	case c.verb == 'p' && a.Bits(i) == 0:
		return c.pad(out, "", "(nil)", false)
	case c.verb == 'p':
		return c.pad(out, "0x", strconv.FormatUint(a.Bits(i), 16), false)
	case strings.IndexByte("diouxX", c.verb) >= 0:
		return c.integer(out, a.Bits(i))
	}
	return c.float(out, a.Float(i))
}

func (c conversion) sign(negative bool) string {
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

func (c conversion) integer(out []byte, n uint64) []byte {
	spare, prefix, base := 64-c.bits, "", 10
	switch n = n << spare >> spare; c.verb {
	case 'd', 'i':
		signed := int64(n<<spare) >> spare
		if prefix = c.sign(signed < 0); signed < 0 {
			n = -uint64(signed)
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; c.has("#") && n != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(n, base)
	if n == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(0, c.precision-len(digits))) + digits
	if c.verb == 'o' && c.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.pad(out, c.cased(prefix), c.cased(digits), c.precision < 0)
}

func (c conversion) float(out []byte, v float64) []byte {
	prefix, verb, precision := c.sign(math.Signbit(v)), c.verb|0x20, c.precision
	if v = math.Abs(v); math.IsNaN(v) {
		return c.pad(out, prefix, c.cased("nan"), false)
	} else if math.IsInf(v, 0) {
		return c.pad(out, prefix, c.cased("inf"), false)
	}
	if precision < 0 && verb != 'a' {
		precision = 6
	}
	trim := verb == 'g' && !c.has("#")
	if verb == 'g' || verb == 's' {
		verb, precision = 'e', max(precision, 1)-1
		_, e, _ := strings.Cut(strconv.FormatFloat(v, 'e', precision, 64), "e")
		if exponent, _ := strconv.Atoi(e); exponent >= -4 && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	var digits, exponent string
	if verb == 'a' {
		prefix += "0x"
		digits, exponent = hexFloat(v, precision)
	} else if digits, exponent, _ = strings.Cut(strconv.FormatFloat(v, verb, precision, 64), "e"); exponent != "" {
		exponent = "e" + exponent
	}
	if point := strings.Contains(digits, "."); point && trim {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	} else if !point && c.has("#") {
		digits += "."
	}
	return c.pad(out, c.cased(prefix), c.cased(digits+exponent), true)
}

// hexFloat follows C in not normalising subnormal numbers or the carry of rounding, as strconv does.
func hexFloat(v float64, precision int) (digits, exponent string) {
	mantissa, e := math.Float64bits(v)&(1<<52-1), int(math.Float64bits(v)>>52)-1023
	if e > -1023 {
		mantissa |= 1 << 52
	} else if e++; v == 0 {
		e = 0
	}
	if precision >= 0 && precision < 13 {
		shift := 4 * (13 - precision)
		mantissa += 1<<(shift-1) - 1 + mantissa>>shift&1 // to even
	}
	all := strconv.FormatUint(mantissa|1<<56, 16)[1:] + strings.Repeat("0", max(0, precision-13))
	fraction := strings.TrimRight(all[1:], "0")
	if precision >= 0 {
		fraction = all[1 : 1+precision]
	}
	exponent = "p" + strings.Replace("+"+strconv.Itoa(e), "+-", "-", 1)
	return strings.TrimSuffix(all[:1]+"."+fraction, "."), exponent
}

func (c conversion) cased(s string) string {
	if c.verb < 'a' {
		return strings.ToUpper(s)
	}
	return s
}

func (c conversion) pad(out []byte, prefix, body string, zeros bool) []byte {
	n := max(0, max(c.width, -c.width)-len(prefix)-len(body))
	switch {
	case c.has("-") || c.width < 0:
		return append(out, prefix+body+strings.Repeat(" ", n)...)
	case zeros && c.has("0"):
		return append(out, prefix+strings.Repeat("0", n)+body...)
	}
	return append(out, strings.Repeat(" ", n)+prefix+body...)
}
