package ptx

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// parameterSyntax matches a kernel's parameter. Its groups are the type, the name and an array's length.
var parameterSyntax = regexp.MustCompile(`\.param\s+([^,)]*?)([%\w$]+)\s*(\[\d+\])?\s*[,)]`)

// writePrologue starts the probed copy with what analyses must know first: the ranges of memory.
func (k *kernel) writePrologue() {
	// If one range is missing, the accesses in it would seem to be out of range.
	used := slices.SortedFunc(maps.Values(k.usedShared), func(a, b variable) int { return a.offset - b.offset })
	if !slices.ContainsFunc(used, variable.hasUnknownSize) {
		for _, v := range used {
			k.probeSharedRange(v)
		}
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

// isPointer takes a match of parameterSyntax. PTX has no type for pointers, so any 64-bit scalar passes.
func isPointer(parameter []string) bool {
	is64Bit := strings.Contains(parameter[1], "64")
	isArray := parameter[3] != ""
	return is64Bit && !isArray
}
