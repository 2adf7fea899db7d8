package kernelname

import (
	"regexp"
	"strconv"
	"strings"
)

// nvcc has a mangling of its own for a lambda that is marked __device__, which the demangler does not know. Host code
// has it, and so have the kernels of old releases:
//
//	Unvdl, Unvdtl or Unvhdl; flags and a count, each with _; its function's type and name; its number, with _; more types
//
// Nothing tells where those types end. So a name is read up to its first such lambda, and closed there.
var (
	extendedLambda = regexp.MustCompile(`Unv(dl|dtl|hdl)(\d+_)+`)
	// token matches a piece of a mangled type: one with digits that are no length, a run of digits, or any character.
	token = regexp.MustCompile(`^([ST][0-9A-Z]*_|A\d+_|L[a-z]n?\d+E|\d+|.)`)
)

// maxOpenLists is the most names and lists of arguments that may be open at a lambda.
const maxOpenLists = 16

// readable returns as much of a name as can be demangled.
func readable(name string) string {
	full := Full(name)
	if start, ok := upToExtendedLambda(full); ok {
		return start
	}
	return full
}

// upToExtendedLambda demangles the start of a name that has such a lambda. The lambda gets no parameters.
func upToExtendedLambda(name string) (string, bool) {
	if !isMangled(name) || len(name) > maxMangledBytes {
		return "", false
	}
	at := extendedLambda.FindStringIndex(name)
	if at == nil {
		return "", false
	}
	start := name[:at[0]]
	number, ok := lambdaNumber(start, name[at[1]:])
	if !ok {
		return "", false
	}

	const voidFunction = "vv"
	for open := range maxOpenLists {
		closed := start + standardLambda(number) + strings.Repeat("E", open+1) + voidFunction
		if full := Full(closed); full != closed {
			return full, true
		}
	}
	return "", false
}

// lambdaNumber finds it after the function's type and name. Start is all that comes before the lambda.
func lambdaNumber(start, rest string) (int, bool) {
	for rest != "" {
		piece := token.FindString(rest)
		if piece == "" {
			break
		}
		rest = rest[len(piece):]
		number, err := strconv.Atoi(piece)
		if err != nil {
			continue
		}

		// The digits may be the length of an identifier. If that begins with _, the function's own name has had it.
		identifier := rest[:min(number, len(rest))]
		isRepeated := len(identifier) == number && strings.Contains(start, piece+identifier)
		if strings.HasPrefix(rest, "_") && (number == 1 || !isRepeated) {
			return number, number > 0
		}
		rest = rest[len(identifier):]
	}
	return 0, false
}

// standardLambda returns the usual mangling of a function's lambda with some number.
func standardLambda(number int) string {
	if number == 1 {
		return "UlvE_"
	}
	return "UlvE" + strconv.Itoa(number-2) + "_"
}
