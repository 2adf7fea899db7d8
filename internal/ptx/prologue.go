package ptx

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sharedVariable is a variable in shared memory.
type sharedVariable struct {
	name    string
	offset  int // of its declaration
	bytes   int
	dynamic bool // its size is the one that the launch gives
}

var (
	// sharedSyntax matches a variable in shared memory. Its groups are an element's bits, the name and the length.
	sharedSyntax = regexp.MustCompile(`\.shared\b[^;]*?\.(?:[bsuf]|bf)(\d+)\s+([%\w$]+)\s*(?:\[\s*(\d*)\s*\])?\s*;`)
	// parameterSyntax matches a kernel's parameter. Its groups are the type, the name and an array's length.
	parameterSyntax = regexp.MustCompile(`\.param\s+([^,)]*?)([%\w$]+)\s*(\[\d+\])?\s*[,)]`)
)

// parseSharedVariable reports false for a directive that declares no such variable.
func parseSharedVariable(directive statement) (sharedVariable, bool) {
	match := sharedSyntax.FindStringSubmatch(directive.text)
	if match == nil {
		return sharedVariable{}, false
	}
	bits, _ := strconv.Atoi(match[1])
	length, _ := strconv.Atoi(match[3]) // 0 for a scalar
	return sharedVariable{
		name:    match[2],
		offset:  directive.start,
		bytes:   bits / 8 * max(length, 1),
		dynamic: strings.Contains(directive.text, ".extern"),
	}, true
}

// writePrologue starts the probed copy with what analyses must know first: what is opaque, and the ranges of memory.
func (k *kernel) writePrologue() {
	if len(k.opaque) > 0 {
		k.probeMark(unguarded, "opaque "+strings.Join(k.opaque, ", "))
	}

	used := slices.SortedFunc(maps.Values(k.usedShared), func(a, b sharedVariable) int { return a.offset - b.offset })
	for _, variable := range used {
		k.probeSharedRange(variable)
	}

	parameters := parameterSyntax.FindAllStringSubmatch(k.heading.text, -1)
	for _, r := range k.module.options.Ranges {
		if r.Parameter >= len(parameters) || !isPointer(parameters[r.Parameter]) {
			k.module.note(k.heading.line, fmt.Sprintf("argument %d is not a pointer, so it has no range", r.Parameter))
			continue
		}
		name := parameters[r.Parameter][2]
		k.probeArgumentRange(name, r)
	}
}

// ownSharedVariables returns, by name, those that the kernel declares in its outermost scope.
func (k *kernel) ownSharedVariables() map[string]sharedVariable {
	variables := map[string]sharedVariable{}
	depth := 0
	for _, s := range k.body {
		depth += s.depthChange()
		if depth > 0 || s.kind != directive {
			continue
		}
		if variable, ok := parseSharedVariable(s); ok {
			variables[variable.name] = variable
		}
	}
	return variables
}

// isPointer takes a match of parameterSyntax. PTX has no type for pointers, so any 64-bit scalar passes.
func isPointer(parameter []string) bool {
	is64Bit := strings.Contains(parameter[1], "64")
	isArray := parameter[3] != ""
	return is64Bit && !isArray
}
