package ptx

import (
	"cmp"
	_ "embed"
	"fmt"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// runtime is the device header's probe functions, compiled.
//
//go:embed runtime/probes.ptx
var runtime string

// Options configure [Instrument].
type Options struct {
	Name   string         // of the source, for sites that have no line of their own
	Only   *regexp.Regexp // the kernels to instrument; nil for all
	Ranges []Range
	// Registers caps those of a kernel that states no limit. At 64, a block of any size still launches.
	Registers int
}

// Range declares memory that starts at one of a kernel's arguments.
type Range struct {
	Kind      string // "watch" or "bounds"
	Parameter int
	Bytes     uint64
}

// Note says what was left as it was.
type Note struct {
	Line int
	Text string
}

// Result is rewritten source.
type Result struct {
	PTX             string
	Kernels, Probes int
	Notes           []Note
}

type module struct {
	Options
	Result
	files  map[string]string
	shared []shared // declared outside functions
	sites  strings.Builder
}

var (
	entryHeading = regexp.MustCompile(`\.entry\s+([%\w$]+)`)
	fileLine     = regexp.MustCompile(`^\.file\s+(\d+)\s+"([^"]*)"`)
	target       = regexp.MustCompile(`^\.target\s+sm_(\d+)`)
)

// Instrument gives each kernel a second copy of its body, with probes, which only sampled blocks run.
func Instrument(source string, o Options) (Result, error) {
	all, err := parse(source)
	if err != nil {
		return Result{}, err
	}
	m := &module{Options: o, files: map[string]string{}}
	header, err := m.survey(all)
	if err != nil {
		return Result{}, err
	}
	var out strings.Builder
	copied := header
	for i := 0; i+1 < len(all); i++ {
		if all[i].kind != directive || all[i+1].kind != open {
			continue
		}
		end := closing(all, i+1)
		if name := entryHeading.FindStringSubmatch(all[i].text); name != nil && (o.Only == nil || o.Only.MatchString(name[1])) {
			for _, e := range m.kernel(name[1], all[i], all[i+2:end], all[end]) {
				out.WriteString(source[copied:e.at] + e.text)
				copied = e.at
			}
		}
		i = end
	}
	if m.PTX = source; m.Kernels > 0 {
		m.PTX = source[:header] + "\n\n" + runtime + m.sites.String() + out.String() + source[copied:]
	}
	return m.Result, nil
}

func closing(all []statement, at int) int {
	for depth := 0; ; at++ {
		if depth += scopeChange(all[at]); depth == 0 {
			return at
		}
	}
}

// survey reads the module's own directives, and returns where its header ends.
func (m *module) survey(all []statement) (header int, err error) {
	if len(all) < 3 || !strings.HasPrefix(all[0].text, ".version") {
		return 0, &Error{1, "PTX starts with .version, .target and .address_size: make it with nvcc -ptx"}
	}
	arch := 0
	if found := target.FindStringSubmatch(all[1].text); found != nil {
		arch, _ = strconv.Atoi(found[1])
	}
	if version, _ := strconv.ParseFloat(strings.Fields(all[0].text + " 0")[1], 64); version < 6.3 || arch < 70 {
		return 0, &Error{all[1].line, "probes need PTX 6.3 and sm_70 or later: compile with -arch=sm_70 or newer"}
	}
	if strings.Join(strings.Fields(all[2].text), " ") != ".address_size 64" {
		return 0, &Error{all[2].line, "probes need .address_size 64"}
	}
	for i := 3; i < len(all); i++ {
		switch s := all[i]; {
		case s.kind == open:
			i = closing(all, i)
		case strings.Contains(s.text, "gpulog_probes"):
			return 0, &Error{s.line, "this PTX is instrumented already"}
		case sharedVariable.MatchString(s.text):
			m.shared = appendShared(m.shared, s.text)
		case strings.HasPrefix(s.text, ".file"):
			if f := fileLine.FindStringSubmatch(s.text); f != nil {
				m.files[f[1]] = f[2]
			}
		}
	}
	return all[2].end, nil
}

// place is a line of the source that the PTX came from, or of the PTX.
type place struct {
	file string
	line int
}

// site plants a probe's dictionary entry, and returns its symbol and its length in words.
func (m *module) site(at place, text string) (string, int) {
	word := gpulog.Field{Type: gpulog.Uint64, Count: 1}
	s := gpulog.Site{File: cmp.Or(at.file, m.Name), Line: uint32(at.line), Format: text, Level: gpulog.Info, Kind: gpulog.Probe, Fields: []gpulog.Field{word, word}}
	s.Fields[1].Offset = 8
	s.ID = hash(fmt.Sprint(s.File, s.Line, text))
	m.Probes++
	symbol, words := "gpulog_site"+strconv.Itoa(m.Probes), s.Entry()
	values := make([]string, len(words))
	for i, w := range words {
		values[i] = fmt.Sprintf("%#x", w)
	}
	fmt.Fprintf(&m.sites, ".global .align 8 .b64 %s[%d] = {%s};\n", symbol, len(words), strings.Join(values, ", "))
	return symbol, len(words)
}

func hash(s string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(s))
	return h.Sum64() | 1
}
