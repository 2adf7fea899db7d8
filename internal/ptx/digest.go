package ptx

import (
	"fmt"
	"strings"
)

// Compilers let several threads store the same value at one address, which is a race but does no harm. So the probe of
// a store to shared memory also records a digest of the value, in the extent's bits above the size.

const digestShift = 24

// storedValues returns the registers and constants that a st writes, or nil for any other instruction.
func (o *op) storedValues() []string {
	_, values, _ := strings.Cut(withoutSpace(o.operands), "],")
	if !o.is("st") || values == "" {
		return nil
	}
	return strings.Split(strings.Trim(values, "{}"), ",")
}

// addDigest adds one to the extent. It reports false, and writes nothing, unless it knows what each value is.
func (k *kernel) addDigest(values []string) bool {
	var words []string // for each, the code that puts it in %gpulog_v
	for _, value := range values {
		bits, _ := k.registers.bits(value)
		switch {
		case bits == 16:
			words = append(words, fmt.Sprintf("mov.b32 %%gpulog_v, {%s, %[1]s};", value))
		case bits == 32:
			words = append(words, "mov.b32 %gpulog_v, "+value+";")
		case bits == 64:
			words = append(words, "mov.b64 {%gpulog_v, _}, "+value+";", "mov.b64 {_, %gpulog_v}, "+value+";")
		case strings.IndexAny(value, "-0123456789") == 0:
			words = append(words, fmt.Sprintf("mov.b32 %%gpulog_v, %d;", uint32(id(value))))
		default:
			return false
		}
	}
	if len(words) == 0 {
		return false
	}

	const multiplier = 0x9e3779b1
	k.emit("mov.b32 %%gpulog_w, 0;")
	for _, word := range words {
		k.emit("%s mad.lo.u32 %%gpulog_w, %%gpulog_w, %#x, %%gpulog_v;", word, multiplier)
	}
	k.emit("mad.wide.u32 %%gpulog_b, %%gpulog_w, %#x, %%gpulog_b;", 1<<digestShift)
	return true
}
