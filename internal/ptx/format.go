package ptx

import (
	"errors"
	"regexp"
	"strings"
)

const extract = "take the PTX out of it with `cuobjdump -xptx all`, or compile the source with `nvcc -ptx`"

// mistakes are files that are given in place of PTX, with a sign of each near its start.
var mistakes = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{sign: regexp.MustCompile(`^$`), advice: "it is empty"},
	{sign: regexp.MustCompile(`^(\x7fELF|!<arch>)`), advice: "it is a cubin, a program or a library: " + extract},
	{sign: regexp.MustCompile(`^P.U.\x01\x00`), advice: "it is a fat binary: " + extract},
	{sign: regexp.MustCompile(`^\x1f.\x08`), advice: "it is compressed: unpack it first"},
	{
		sign:   regexp.MustCompile(`^(Fatbin|member) `),
		advice: "it is a listing from cuobjdump: `cuobjdump -xptx all` writes each module to a file",
	},
	{
		sign:   regexp.MustCompile(`(?m)^\s*#\s*include\b|\b__global__\b`),
		advice: "it is CUDA source: compile it with `nvcc -ptx`",
	},
	{sign: regexp.MustCompile(`@triton\.jit\b`), advice: "it is Triton source: use `gpu-exporter run --probe`"},
}

// checkFormat says what a file is, if it is not PTX.
func checkFormat(source string) error {
	code := skipComments(source)
	if strings.HasPrefix(code, ".version") {
		return nil
	}

	const enough = 64 << 10
	head := code[:min(len(code), enough)]
	for _, mistake := range mistakes {
		if mistake.sign.MatchString(head) {
			return errors.New("this is not PTX text; " + mistake.advice)
		}
	}
	const problem = "this is not PTX text, which starts with .version: make that with nvcc -ptx"
	return errorAt(source, len(source)-len(code), problem)
}

func skipComments(source string) string {
	for {
		source = strings.TrimLeft(source, " \t\r\n\f")
		if !strings.HasPrefix(source, "//") && !strings.HasPrefix(source, "/*") {
			return source
		}
		length, closed := commentLength(source)
		if !closed {
			return source
		}
		source = source[length:]
	}
}
