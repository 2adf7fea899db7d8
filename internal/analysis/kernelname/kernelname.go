// Package kernelname turns the names of kernels, and of other work, into labels that a person can read.
package kernelname

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	maxMangledBytes = 16 << 10
	// Back-references let a short name stand for one of any length, so a demangled one is capped at 2 to this power.
	maxFullBits = 16
)

func isMangled(name string) bool { return strings.HasPrefix(name, "_Z") }

// Full returns a kernel's whole name, demangled. A name that cannot be demangled stays as it is.
func Full(name string) (full string) {
	if !isMangled(name) || len(name) > maxMangledBytes {
		return name
	}
	defer func() {
		if recover() != nil { // names are untrusted, and the demangler is not built for that
			full = name
		}
	}()

	full = demangle.Filter(name, demangle.MaxLength(maxFullBits))
	if len(full) >= 1<<maxFullBits { // it was cut
		return name
	}
	return full
}

// mangledType matches the start of a mangled class name: the length of an identifier, after N if it is nested.
var mangledType = regexp.MustCompile(`^N?\d`)

// demangleType returns a mangled C++ type name demangled, and other text as it is.
func demangleType(name string) string {
	if !mangledType.MatchString(name) {
		return name
	}
	// The demangler takes only symbols, so it gets the symbol of the type's name.
	if inner, ok := strings.CutPrefix(Full("_ZTS"+name), "typeinfo name for "); ok {
		return inner
	}
	return name
}

// maxUnshortened is the length of the longest C++ name that stays as it is.
const maxUnshortened = 72

// Label returns a name of at most text.MaxLabel characters, the same for a kernel's mangled and
// demangled names. A name that had to lose anything ends in a hash of the whole.
func Label(name string) string {
	full := strings.TrimPrefix(Full(name), "void ")
	full = strings.ReplaceAll(full, " >", ">") // demanglers differ in this

	if start, ok := upToExtendedLambda(full); ok {
		return labelWithHash(start, full)
	}
	if len(full) <= maxUnshortened || !isCPlusPlus(full) && len(full) <= text.MaxLabel {
		return text.Label(full)
	}
	return labelWithHash(full, full)
}

func isCPlusPlus(name string) bool { return strings.ContainsAny(name, "<(") }

// labelWithHash shortens what can be read of a full name.
func labelWithHash(read, full string) string {
	hash := "~" + text.Hash(full)
	room := text.MaxLabel - len(hash)
	short := text.Printable(read)
	if isCPlusPlus(read) {
		short = shorten(short, room)
	}
	return cutMiddle(short, room) + hash
}

// cutMiddle keeps both ends, because generated names differ at either.
func cutMiddle(s string, room int) string {
	runes := []rune(s)
	if len(runes) <= room {
		return s
	}
	tail := room / 3
	head := room - tail - 1
	return string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
}
