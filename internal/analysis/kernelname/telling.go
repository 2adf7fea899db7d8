package kernelname

import (
	"regexp"
	"slices"
	"strings"
)

// A label has a name's scopes and a lambda's number only where they tell kernels apart. Adding to these patterns
// changes labels, and so breaks users' series.
var (
	// generic matches a name that many kernels have, each in a scope of its own.
	generic = regexp.MustCompile(`(?i)^_*((gemm|conv|attn|attention|device|main|fwd|bwd|forward|backward)_?)*` +
		`(kernel|functor|op|impl|run|apply|dispatch|combine|barrier)(_?(kernel|impl))?$`)
	// silentScope matches a scope that says nothing of what is in it.
	silentScope = regexp.MustCompile(`(?i)^_*(details?|impl|internal|kernels?|cuda|gpu|device|at|native|std)$`)
	// className matches a scope that is spelt as classes are, and namespaces seldom.
	className = regexp.MustCompile(`^[A-Z]`)
	// numberType matches the types of a kernel's elements and indexes.
	numberType = regexp.MustCompile(
		`^(unsigned |signed )?(bool|char|short|int|long|float|double|__half|__nv_\w+|Half|BFloat16|half_t|bfloat16_t)\b`)
)

// mostScopes is how many scopes a generic name keeps, if there is room.
const mostScopes = 2

// tellingScopes returns those that a label shows: the nearest of a generic name, and the class of a lambda's method.
func (n node) tellingScopes(most int) []string {
	switch {
	case most == 0:
		return nil
	case n.isGeneric():
	case n.isLambdaOfMethod():
		most = 1
	default:
		return nil
	}
	scopes := slices.DeleteFunc(slices.Clone(n.scopes), silentScope.MatchString)
	return scopes[max(0, len(scopes)-most):]
}

// isGeneric is false for a template that runs its first argument, since that tells what the kernel is.
func (n node) isGeneric() bool {
	if !generic.MatchString(n.name) {
		return false
	}
	return len(n.args) == 0 || literal.MatchString(n.args[0].name) || numberType.MatchString(n.args[0].name)
}

func (n node) isLambdaOfMethod() bool {
	if len(n.lambdas) == 0 || len(n.scopes) == 0 {
		return false
	}
	nearest := n.scopes[len(n.scopes)-1]
	return className.MatchString(nearest) && !silentScope.MatchString(nearest)
}

// lambdaNumbers returns text such as "#2", or nothing for a function's first lambda. The numbers of the lambdas that
// hold it come before its own. Those with no parameters are left out: macros make one for each type of element, and
// the label has the type already.
func (n node) lambdaNumbers() string {
	var numbers strings.Builder
	isFirst := true
	for i, l := range n.lambdas {
		isOwn := i == len(n.lambdas)-1
		if l.number != "" && (isOwn || l.parameter != "") {
			numbers.WriteString("#" + l.number)
			isFirst = isFirst && l.number == "1"
		}
	}
	if isFirst {
		return ""
	}
	return numbers.String()
}
