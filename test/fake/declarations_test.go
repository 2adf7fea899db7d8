package fake

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// How the headers in api/ write a constant, a struct, a field, and a function or the type of one.
var (
	constantPattern = regexp.MustCompile(`(?m)^  (\w+) = \d+,$`)
	structPattern   = regexp.MustCompile(`(?s)typedef struct (?:__attribute__\S+ )?\{(.*?)\} (\w+);`)
	fieldPattern    = regexp.MustCompile(`(\w+)(?:\[\d+\])?[,;]`)
	functionPattern = regexp.MustCompile(`(?m)^(?:typedef )?(?:const )?\w+ \*?(?:\(\*(\w+)\)|(\w+))\([^;{]*;`)
	stubPattern     = regexp.MustCompile(`(?m)^UNSUPPORTED\((\w+)\)`)
	wordPattern     = regexp.MustCompile(`\w+`)
)

// declaration is one thing that a header declares.
type declaration struct {
	name      string
	numbers   []string // expressions that must have the same values with our headers and with NVIDIA's
	prototype string   // which must be able to follow NVIDIA's declaration
}

func parseDeclarations(header string) []declaration {
	var all []declaration
	for _, match := range constantPattern.FindAllStringSubmatch(header, -1) {
		all = append(all, declaration{name: match[1], numbers: match[1:]})
	}
	for _, match := range structPattern.FindAllStringSubmatch(header, -1) {
		all = append(all, declaration{name: match[2], numbers: layoutOf(match[2], match[1])})
	}
	for _, match := range functionPattern.FindAllStringSubmatch(header, -1) {
		all = append(all, functionDeclaration(match[0], match[1], match[2]))
	}
	return all
}

// functionDeclaration takes the name of a type of function, or else that of a function.
func functionDeclaration(text, typeName, function string) declaration {
	if typeName == "" {
		return declaration{name: function, prototype: text}
	}
	ours := strings.Replace(text, typeName, "our_"+typeName, 1)
	same := fmt.Sprintf(`_Static_assert(__builtin_types_compatible_p(our_%s, %[1]s), "%[1]s");`, typeName)
	return declaration{name: typeName, prototype: ours + "\n" + same}
}

func layoutOf(name, body string) []string {
	numbers := []string{fmt.Sprintf("sizeof(%s)", name)}
	for _, match := range fieldPattern.FindAllStringSubmatch(body, -1) {
		field := match[1]
		if !strings.HasPrefix(field, "unused") {
			numbers = append(numbers, fmt.Sprintf("offsetof(%s, %s)", name, field))
			numbers = append(numbers, fmt.Sprintf("sizeof((%s *)0)->%s", name, field))
		}
	}
	return numbers
}

// headers is a set of C headers, and where the compiler finds them.
type headers struct {
	names []string
	flags []string
}

func (h headers) source() string {
	source := "#include <stddef.h>\n#include <stdio.h>\n"
	for _, name := range h.names {
		source += fmt.Sprintf("#include <%s>\n", name)
	}
	return source
}

func (h headers) compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	args := slices.Concat(h.flags, flags, []string{"-w", testkit.File(t, "check.c", source)})
	return testkit.Output(t, exec.Command(testkit.Program(t, "gcc"), args...))
}

// words returns all that the headers mention, macros included.
func (h headers) words(t *testing.T) map[string]bool {
	t.Helper()
	words := map[string]bool{}
	for _, word := range wordPattern.FindAllString(h.compile(t, h.source(), "-E", "-P", "-dD"), -1) {
		words[word] = true
	}
	return words
}

// evaluate repeats the prototypes after the headers, and returns a line for each number.
func (h headers) evaluate(t *testing.T, declarations []declaration) []string {
	t.Helper()
	var prototypes, prints strings.Builder
	for _, d := range declarations {
		fmt.Fprintln(&prototypes, d.prototype)
		for _, number := range d.numbers {
			fmt.Fprintf(&prints, `printf("%s = %%lld\n", (long long)(%[1]s));`+"\n", number)
		}
	}
	program := filepath.Join(t.TempDir(), "check")
	h.compile(t, fmt.Sprintf("%s%sint main(void) {\n%s}\n", h.source(), &prototypes, &prints), "-o", program)
	return strings.Split(testkit.Output(t, exec.Command(program)), "\n")
}

// compareHeaders checks each declaration in api/ against each set of NVIDIA's headers that has it. One must.
func compareHeaders(t *testing.T, files []string, releases ...headers) {
	ours := headers{names: files, flags: []string{"-I" + testkit.Path("test", "fake", "api")}}
	var declarations []declaration
	for _, file := range files {
		header := testkit.ReadFile(t, testkit.Path("test", "fake", "api", file))
		declarations = append(declarations, parseDeclarations(header)...)
	}
	if len(declarations) == 0 {
		t.Fatalf("found no declaration in %v", files)
	}

	unchecked := slices.Clone(declarations)
	for _, theirs := range releases {
		words := theirs.words(t)
		shared := slices.DeleteFunc(slices.Clone(declarations), func(d declaration) bool { return !words[d.name] })
		testkit.Equal(t, fmt.Sprint(theirs.flags), ours.evaluate(t, shared), theirs.evaluate(t, shared))
		unchecked = slices.DeleteFunc(unchecked, func(d declaration) bool { return words[d.name] })
	}
	for _, d := range unchecked {
		t.Errorf("none of NVIDIA's headers has %s", d.name)
	}
}

// toolkit returns the folder that a variable names.
func toolkit(t *testing.T, variable string) string {
	t.Helper()
	home := os.Getenv(variable)
	if _, err := os.Stat(filepath.Join(home, "targets")); home == "" || err != nil {
		testkit.Missing(t, variable)
	}
	return home
}

func toolkitHeaders(t *testing.T, variable string, names ...string) headers {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(toolkit(t, variable), "targets", "*", "include"))
	return headers{names: names, flags: []string{"-I" + only(t, "folders of headers", folders)}}
}

func TestDeclarationsMatchNVIDIAs(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	t.Run("CUDA and CUPTI", func(t *testing.T) {
		compareHeaders(t, []string{"cuda.h", "cuda_calls.h", "cuda_copies.h", "memory.h", "cupti.h", "cupti_records.h"},
			toolkitHeaders(t, "CUDA12_HOME", "cupti.h"), toolkitHeaders(t, "CUDA13_HOME", "cupti.h"))
	})
	t.Run("NVTX", func(t *testing.T) {
		compareHeaders(t, []string{"nvtx.h"}, toolkitHeaders(t, "CUDA13_HOME", "nvtx3/nvToolsExt.h"))
	})
	t.Run("NVML", func(t *testing.T) {
		list := exec.Command(testkit.Program(t, "go"), "list", "-f", "{{.Dir}}", "github.com/NVIDIA/go-nvml/pkg/nvml")
		list.Dir = testkit.Path()
		theirs := headers{names: []string{"nvml.h"}, flags: []string{"-I" + strings.TrimSpace(testkit.Output(t, list))}}
		compareHeaders(t, []string{"nvml.h"}, theirs)

		words := theirs.words(t)
		stubs := testkit.ReadFile(t, testkit.Path("test", "fake", "nvml", "unsupported.c"))
		for _, match := range stubPattern.FindAllStringSubmatch(stubs, -1) {
			testkit.Equal(t, "NVML has "+match[1], words[match[1]], true)
		}
	})
}

func TestKernelsAssemble(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	assembler := filepath.Join(toolkit(t, "CUDA13_HOME"), "bin", "ptxas")
	for _, name := range []string{"kernels_ptx", "dependent_ptx", "probed_ptx"} {
		ptx := testkit.File(t, name+".ptx", testkit.Output(t, scenario{name: name}.alone(t)))
		output := testkit.Output(t, exec.Command(assembler, "-arch=sm_90", "-o", ptx+".cubin", ptx))
		testkit.Equal(t, "what ptxas says of "+name, output, "")
	}
}
