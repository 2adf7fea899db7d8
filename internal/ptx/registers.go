package ptx

import (
	"regexp"
	"slices"
	"strings"
)

// registers knows the registers that are in scope at one place in a kernel.
type registers struct {
	scopes   []map[string]register // innermost last; a range such as %r<8> is under "%r<"
	declared int                   // how many names, in all scopes so far
}

type register struct {
	bits  int // predicateBits for a predicate, and 0 for a vector
	count int // of a range
}

const (
	predicateBits  = 1
	maxIndexDigits = 10
)

var (
	// declarationSyntax matches a declaration of registers. Its groups are their type and their names.
	declarationSyntax = regexp.MustCompile(`^\.reg((?:\s*\.\w+)+)([^;]*);`)
	// nameSyntax matches one of those names. Its groups are the name and the length of a range.
	nameSyntax = regexp.MustCompile(`([A-Za-z_$%][\w$]*)\s*(?:<\s*(\w+)\s*>)?`)
)

// follow takes each of a body's statements in turn.
func (r *registers) follow(s statement) {
	switch s.kind {
	case openBrace:
		r.scopes = append(r.scopes, nil)
	case closeBrace:
		r.scopes = r.scopes[:len(r.scopes)-1]
	case directive:
		if match := declarationSyntax.FindStringSubmatch(s.text); match != nil {
			r.declare(withoutSpace(match[1]), match[2])
		}
	}
}

func (r *registers) declare(kind, names string) {
	bits := number(strings.TrimLeft(kind, ".bsuf"))
	if kind == ".pred" {
		bits = predicateBits
	}

	innermost := &r.scopes[len(r.scopes)-1]
	if *innermost == nil {
		*innermost = map[string]register{}
	}
	for _, match := range nameSyntax.FindAllStringSubmatch(names, -1) {
		name := match[1]
		if match[2] != "" {
			name += "<"
		}
		(*innermost)[name] = register{bits: bits, count: number(match[2])}
		r.declared++
	}
}

// bits returns a register's width. It reports false for a name that is no register.
func (r *registers) bits(name string) (int, bool) {
	for _, scope := range slices.Backward(r.scopes) {
		if single, ok := scope[name]; ok {
			return single.bits, true
		}
		// A range's own name may end in digits too.
		for digits := 1; digits < min(len(name), maxIndexDigits) && isDigit(name[len(name)-digits]); digits++ {
			split := len(name) - digits
			if all := scope[name[:split]+"<"]; number(name[split:]) < all.count {
				return all.bits, true
			}
		}
	}
	return 0, false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
