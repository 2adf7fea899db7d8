// Package kernelname turns the names of kernels into labels that a person can read.
package kernelname

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Full returns a kernel's whole name, demangled.
func Full(name string) (full string) {
	if !strings.HasPrefix(name, "_Z") || len(name) > 16<<10 {
		return name
	}
	defer func() {
		if recover() != nil { // names are untrusted, and the demangler is not built for that
			full = name
		}
	}()
	// Back-references let a short name stand for one of any length, so the output is capped at 64 KiB.
	if full = demangle.Filter(name, demangle.MaxLength(16)); len(full) >= 1<<16 {
		return name
	}
	return full
}

// Type returns a mangled C++ type name, demangled, and other text as it is.
func Type(name string) string {
	if !mangledType.MatchString(name) {
		return name
	}
	if inner, ok := strings.CutPrefix(Full("_ZTS"+name), "typeinfo name for "); ok {
		return inner
	}
	return name
}

var mangledType = regexp.MustCompile(`^N?\d`)

// whole is the longest C++ name that stays as it is.
const whole = 72

// Label returns a name of at most text.MaxLabel characters, the same for a kernel's mangled and
// demangled names. A name that had to lose anything ends in a hash of the whole.
func Label(name string) string {
	full := strings.ReplaceAll(strings.TrimPrefix(Full(name), "void "), " >", ">")
	if len(full) <= whole {
		return text.Label(full)
	}
	mark := "~" + text.Hash(full)
	room := text.MaxLabel - len(mark)
	if !strings.ContainsAny(full, "<(") {
		if len(full) <= text.MaxLabel {
			return text.Label(full)
		}
		return cutMiddle(text.Printable(full), room) + mark
	}
	p := parser{rest: text.Printable(full)}
	root := p.name(0)
	short := root.render(detail{depth: maxDepth, plain: true})
	for depth := 6; len(short) > room && depth > 0; depth-- {
		short = root.render(detail{depth: depth})
	}
	return cutMiddle(short, room) + mark
}

// cutMiddle keeps both ends, because generated names differ at either.
func cutMiddle(s string, room int) string {
	r := []rune(s)
	if len(r) <= room {
		return s
	}
	tail := room / 3
	return string(r[:room-tail-1]) + "…" + string(r[len(r)-tail:])
}
