package ptx

import (
	"regexp"
	"strings"
)

// variable is a variable in shared or constant memory.
type variable struct {
	name    string
	offset  int  // of its declaration
	bytes   int  // 0 if not known
	dynamic bool // its size is the one that the launch gives
}

func (v variable) hasUnknownSize() bool { return v.bytes == 0 && !v.dynamic }

// These match a declaration up to its first name. Their group holds the alignment and the type.
var (
	sharedSpaceSyntax   = spaceSyntax("shared")
	constantSpaceSyntax = spaceSyntax("const")
)

func spaceSyntax(space string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:\.(?:extern|visible|weak)\s*)?\.` + space + `\b((?:\s*\.align\s+\w+|\s*\.\w+)*)`)
}

// lengthSyntax matches one dimension of an array.
var lengthSyntax = regexp.MustCompile(`\[([^\]]*)\]`)

// variablesIn returns the variables that a directive declares in a space.
func variablesIn(s statement, space *regexp.Regexp) []variable {
	declaration, _, _ := strings.Cut(s.text, "=")
	if s.kind != directive || len(declaration) > maxStatementBytes {
		return nil
	}
	match := space.FindStringSubmatch(declaration)
	if match == nil {
		return nil
	}
	element := op{modifiers: strings.Split(withoutSpace(match[1]), ".")}

	var variables []variable
	for i, text := range strings.Split(declaration[len(match[0]):], ",") {
		v := variable{
			name:    identifierSyntax.FindString(text),
			offset:  s.start + i,
			bytes:   element.elementBytes() * element.elements(),
			dynamic: strings.HasPrefix(declaration, ".extern") && strings.Contains(withoutSpace(text), "[]"),
		}
		for _, length := range lengthSyntax.FindAllStringSubmatch(text, -1) {
			v.bytes *= number(strings.TrimSpace(length[1]))
		}
		variables = append(variables, v)
	}
	return variables
}

// sharedVariables holds variables in shared memory, by name.
type sharedVariables map[string]variable

// read adds those that a statement declares.
func (all sharedVariables) read(s statement) error {
	for _, v := range variablesIn(s, sharedSpaceSyntax) {
		all[v.name] = v
	}
	if len(all) > maxSharedVariables {
		return tooMany(s.line, "shared variables", maxSharedVariables)
	}
	return nil
}

func (k *kernel) sharedVariable(name string) (variable, bool) {
	if v, ok := k.ownShared[name]; ok {
		return v, true
	}
	v, ok := k.module.shared[name]
	return v, ok
}
