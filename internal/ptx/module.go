package ptx

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// module is one file of PTX, and what has been made of it so far.
type module struct {
	options   Options
	headerEnd int               // the offset after .address_size
	files     map[string]string // the paths that .file directives give, by number
	shared    sharedVariables   // those in shared memory that are declared outside functions, by name
	entries   []entry

	constantBytes int
	// hasWideFunctions is set if a function that is no kernel may not assemble or link under a cap on registers.
	hasWideFunctions bool

	result     Result
	sites      longText // the declarations of the probes' sites
	addedBytes int      // of all text to be inserted
}

// entry is the source of one kernel.
type entry struct {
	name    string
	heading statement
	body    []statement // between the outer braces
	end     int         // the offset of the closing brace
}

// The header is a module's first three directives: .version, .target and .address_size.
const headerLength = 3

// The oldest PTX and GPU that the probes' own code runs on.
const (
	minVersion      = 6.3
	minArchitecture = 70
)

// runtimeSymbol is a variable that only an instrumented module has.
const runtimeSymbol = "gpulog_probes"

var (
	entrySyntax          = regexp.MustCompile(`\.entry\s+([%\w$]+)`)
	fileSyntax           = regexp.MustCompile(`^\.file\s+(\d+)\s+"([^"]*)"`)
	targetSyntax         = regexp.MustCompile(`^\.target\s+sm_(\d+)`)
	externalSyntax       = regexp.MustCompile(`^\.extern\s+\.func\b`)
	driverFunctionSyntax = regexp.MustCompile(`\b(vprintf|malloc|free|__assertfail)\b`)
	addressSizeSyntax    = regexp.MustCompile(`^\.address_size\s+64$`)
)

// readModule checks that the statements can take probes, and reads those that are outside functions.
func readModule(source string, statements []statement, o Options) (*module, error) {
	if err := checkHeader(statements); err != nil {
		return nil, err
	}

	m := &module{
		options:   o,
		headerEnd: statements[headerLength-1].end,
		files:     map[string]string{},
		shared:    sharedVariables{},
	}
	for i := headerLength; i < len(statements); i++ {
		s := statements[i]
		if s.kind == openBrace {
			end := closingBrace(statements, i)
			m.addFunction(statements[i-1], statements[i+1:end], statements[end])
			if kernelName(statements[i-1]) == "" && isWide(source[s.start:statements[end].start]) {
				m.hasWideFunctions = true
			}
			i = end
			continue
		}
		if strings.Contains(s.text, runtimeSymbol) {
			return nil, &Error{Line: s.line, Problem: "this PTX is instrumented already"}
		}
		if err := m.addDirective(s); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// kernelName returns "" for a heading that is not a kernel's.
func kernelName(heading statement) string {
	if match := entrySyntax.FindStringSubmatch(heading.text); match != nil {
		return match[1]
	}
	return ""
}

// addFunction keeps a function if it is to get probes.
func (m *module) addFunction(heading statement, body []statement, end statement) {
	if m.options.wants(heading) {
		m.entries = append(m.entries, entry{name: kernelName(heading), heading: heading, body: body, end: end.start})
	}
}

func (m *module) addDirective(s statement) error {
	if file := fileSyntax.FindStringSubmatch(s.text); file != nil {
		if len(file[2]) > maxPathBytes {
			return tooLarge(s.line, "the path", maxPathBytes)
		}
		m.files[file[1]] = file[2]
	}
	if externalSyntax.MatchString(s.text) && !driverFunctionSyntax.MatchString(s.text) {
		m.hasWideFunctions = true
	}
	for _, v := range variablesIn(s, constantSpaceSyntax) {
		m.constantBytes += cmp.Or(v.bytes, roomyConstantBytes)
	}
	return m.shared.read(s)
}

// isWide reports whether a function's body has an instruction that needs many registers at once.
func isWide(body string) bool {
	for name := range spareRegisters {
		if strings.Contains(body, name) {
			return true
		}
	}
	return false
}

// roomyConstantBytes is well under the 64 KiB that a module may have, since the count leaves out padding.
const roomyConstantBytes = 48 << 10

// runtime returns the functions that probes call. Their one variable is a constant, unless there may be no room for it.
func (m *module) runtime() string {
	if m.constantBytes < roomyConstantBytes {
		return runtime
	}
	return strings.ReplaceAll(runtime, ".const", ".global")
}

func (m *module) note(line int, text string) {
	m.result.Notes = append(m.result.Notes, Note{Line: line, Text: text})
}

func checkHeader(statements []statement) error {
	if len(statements) < headerLength || !strings.HasPrefix(statements[0].text, ".version") {
		return &Error{Line: 1, Problem: "PTX starts with .version, .target and .address_size: make it with nvcc -ptx"}
	}

	target := statements[1]
	if version(statements[0].text) < minVersion || architecture(target.text) < minArchitecture {
		const problem = "probes need PTX 6.3 and sm_70 or later: compile with -arch=sm_70 or newer"
		return &Error{Line: target.line, Problem: problem}
	}

	addressSize := statements[2]
	if !addressSizeSyntax.MatchString(addressSize.text) {
		return &Error{Line: addressSize.line, Problem: "probes need .address_size 64"}
	}
	return nil
}

// version returns the number in a .version directive, or 0.
func version(directive string) float64 {
	operand := strings.TrimSpace(strings.TrimPrefix(directive, ".version"))
	number, _ := strconv.ParseFloat(firstField(operand), 64)
	return number
}

// architecture returns the number in a .target directive, such as 90 for sm_90a, or 0.
func architecture(directive string) int {
	match := targetSyntax.FindStringSubmatch(directive)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}
