package ptx

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// edit is text to insert at an offset of the source.
type edit struct {
	at   int
	text string
}

// kernel writes the probed copy of one kernel's body.
type kernel struct {
	*module
	out     strings.Builder
	at      place
	labels  map[string]bool // and whether a branch goes to each
	narrow  map[string]bool // registers of 32 bits, without their numbers
	used    map[string]bool // every word in its instructions
	opaque  []string
	blocks  int
	located bool // by .loc
}

var (
	word           = regexp.MustCompile(`[A-Za-z_$%][\w$]*`)
	register       = regexp.MustCompile(`^\.reg\s*\.[bsu](\d+)\s+([^;]*);`)
	location       = regexp.MustCompile(`^\.loc\s+(\d+)\s+(\d+)`)
	sharedVariable = regexp.MustCompile(`\.shared\b[^;]*?\.(?:[bsuf]|bf)(\d+)\s+([%\w$]+)\s*(?:\[\s*(\d*)\s*\])?\s*;`)
	parameter      = regexp.MustCompile(`\.param\s+([^,)]*?)([%\w$]+)\s*(\[\d+\])?\s*[,)]`)
	registerLimit  = regexp.MustCompile(`\.(maxntid|reqntid|maxnreg)\b`)
)

func (m *module) kernel(name string, heading statement, body []statement, end statement) []edit {
	k := &kernel{module: m, labels: map[string]bool{}, narrow: map[string]bool{}, used: map[string]bool{}}
	first := slices.IndexFunc(body, func(s statement) bool { return s.kind != directive })
	if why := k.study(body); why != nil || first < 0 {
		if why != nil {
			m.Notes = append(m.Notes, Note{why.line, name + " is left as it is: it uses " + strings.Fields(why.text)[0]})
		}
		return nil
	}
	m.Kernels++
	k.at = place{line: heading.line}
	k.prologue(heading, body)
	k.copy(body)

	var edits []edit
	if !registerLimit.MatchString(heading.text) {
		edits = append(edits, edit{heading.end, fmt.Sprintf(".maxnreg %d\n", cmp.Or(m.Registers, 64))})
	}
	return append(edits,
		edit{body[first].start, fmt.Sprintf(`.reg .b64 %%gpulog, %%gpulog_a, %%gpulog_b, %%gpulog_site;
	.reg .b32 %%gpulog_w;
	.reg .pred %%gpulog_p;
	{
	.param .b64 gpulog_0;
	.param .b64 gpulog_1;
	st.param.b64 [gpulog_0], %#x;
	call (gpulog_1), gpulog_sample, (gpulog_0);
	ld.param.b64 %%gpulog, [gpulog_1];
	}
	setp.ne.b64 %%gpulog_p, %%gpulog, 0;
	@%%gpulog_p bra.uni $gpulog_sampled;
	`, hash(name))},
		edit{end.start, "\tret;\n$gpulog_sampled:\n" + k.out.String() + "\tret;\n"})
}

// study learns the kernel's names, and returns a statement that rules probes out, or nil.
func (k *kernel) study(body []statement) *statement {
	for i, s := range body {
		switch s.kind {
		case label:
			k.labels[word.FindString(s.text)] = false
		case directive:
			if r := register.FindStringSubmatch(s.text); r != nil {
				for _, name := range word.FindAllString(r[2], -1) {
					k.narrow[name] = r[1] == "32"
				}
			}
		case instruction:
			o := parseOp(s.text)
			if o.name == "setmaxnreg" { // a call could not follow its changes
				return &body[i]
			}
			if what := o.opaque(); what != "" && !slices.Contains(k.opaque, what) {
				k.opaque = append(k.opaque, what)
				k.Notes = append(k.Notes, Note{s.line, "no probe sees the effects of " + what})
			}
		}
	}
	for _, s := range body {
		if s.kind == instruction || strings.HasPrefix(s.text, ".branchtargets") {
			for _, w := range word.FindAllString(s.text, -1) {
				if _, isLabel := k.labels[w]; isLabel {
					k.labels[w] = true
				}
				k.used[w] = true
			}
		}
	}
	return nil
}

func (k *kernel) emit(format string, args ...any) { fmt.Fprintf(&k.out, "\t"+format+"\n", args...) }

// probe calls a probe function with %gpulog_a and %gpulog_b.
func (k *kernel) probe(guard, function, text string) {
	symbol, words := k.site(k.at, text)
	k.emit("cvta.global.u64 %%gpulog_site, %s;\n\t{", symbol)
	for i, value := range []string{"%gpulog", "%gpulog_site", strconv.Itoa(words), "%gpulog_a", "%gpulog_b"} {
		k.emit(".param .b64 gpulog_%d; st.param.b64 [gpulog_%[1]d], %s;", i, value)
	}
	k.emit("%s call %s, (gpulog_0, gpulog_1, gpulog_2, gpulog_3, gpulog_4);\n\t}", guard, function)
}

func (k *kernel) mark(guard, text string) {
	k.emit("mov.b64 %%gpulog_a, 0; mov.b64 %%gpulog_b, 0;")
	k.probe(guard, "gpulog_probe", text)
}

const sharedSpace = 1 << 56

// shared is a variable in shared memory. A dynamic one has the size that its launch gives.
type shared struct {
	name    string
	bytes   int
	dynamic bool
}

// appendShared adds the variable that a directive declares, if it declares one.
func appendShared(all []shared, directive string) []shared {
	v := sharedVariable.FindStringSubmatch(directive)
	if v == nil {
		return all
	}
	bits, _ := strconv.Atoi(v[1])
	count, _ := strconv.Atoi(v[3])
	return append(all, shared{v[2], bits / 8 * max(count, 1), strings.Contains(directive, ".extern")})
}

// prologue declares the ranges of shared variables and of arguments.
func (k *kernel) prologue(heading statement, body []statement) {
	if len(k.opaque) > 0 {
		k.mark("", "opaque "+strings.Join(k.opaque, ", "))
	}
	variables, depth := slices.Clone(k.shared), 0
	for _, s := range body {
		if depth += scopeChange(s); depth == 0 && s.kind == directive {
			variables = appendShared(variables, s.text)
		}
	}
	for _, v := range variables {
		if !k.used[v.name] {
			continue
		}
		if k.emit("mov.u64 %%gpulog_a, %s;", v.name); v.dynamic {
			k.emit("mov.u32 %%gpulog_w, %%dynamic_smem_size; cvt.u64.u32 %%gpulog_b, %%gpulog_w; or.b64 %%gpulog_b, %%gpulog_b, %#x;", sharedSpace)
		} else {
			k.emit("mov.b64 %%gpulog_b, %#x;", v.bytes|sharedSpace)
		}
		k.probe("", "gpulog_probe", "bounds "+v.name)
	}
	parameters := parameter.FindAllStringSubmatch(heading.text, -1)
	for _, r := range k.Ranges {
		if r.Parameter >= len(parameters) || !strings.Contains(parameters[r.Parameter][1], "64") || parameters[r.Parameter][3] != "" {
			k.Notes = append(k.Notes, Note{heading.line, fmt.Sprintf("argument %d is not a pointer, so it has no range", r.Parameter)})
			continue
		}
		k.emit("ld.param.u64 %%gpulog_a, [%s]; mov.b64 %%gpulog_b, %d;", parameters[r.Parameter][2], r.Bytes)
		k.probe("", "gpulog_probe", fmt.Sprintf("%s argument %d", r.Kind, r.Parameter))
	}
}

func scopeChange(s statement) int { return map[kind]int{open: 1, shut: -1}[s.kind] }

func (k *kernel) startsBlock(s statement) bool {
	return s.kind == label && k.labels[word.FindString(s.text)] && !strings.Contains(s.text, "prototype")
}

func endsBlock(o op) bool { return among(o.name, "bra brx ret exit") }

// copy writes the body again, with its labels renamed. It shares the first copy's outer declarations.
func (k *kernel) copy(body []statement) {
	depth, fresh := 0, true
	for i, s := range body {
		depth += scopeChange(s)
		if at := location.FindStringSubmatch(s.text); at != nil {
			line, _ := strconv.Atoi(at[2])
			k.at, k.located = place{k.files[at[1]], line}, true
		} else if s.kind == directive && depth == 0 && !among(strings.Fields(s.text)[0], ".pragma .branchtargets .calltargets .callprototype") {
			continue
		}
		if fresh = fresh || k.startsBlock(s); s.kind == instruction {
			if !k.located {
				k.at.line = s.line
			}
			if fresh {
				k.block(body[i:])
			}
			o := parseOp(s.text)
			k.before(o)
			fresh = endsBlock(o)
		}
		k.emit("%s", word.ReplaceAllStringFunc(s.text, func(w string) string {
			if _, isLabel := k.labels[w]; isLabel {
				return w + "_gpulog"
			}
			return w
		}))
	}
}

// block probes the basic block that rest starts with.
func (k *kernel) block(rest []statement) {
	mix := map[string]int{}
	for _, s := range rest {
		if k.startsBlock(s) {
			break
		} else if s.kind != instruction {
			continue
		}
		o := parseOp(s.text)
		class, flops := o.class()
		if mix[class]++; flops > 0 && o.has("f64") {
			mix["flops64"] += flops
		} else if flops > 0 {
			mix["flops"] += flops
		}
		if endsBlock(o) {
			break
		}
	}
	text := fmt.Sprintf("block #%d|", k.blocks)
	for _, class := range slices.Sorted(maps.Keys(mix)) {
		text += fmt.Sprintf("%s=%d ", class, mix[class])
	}
	k.blocks++
	k.mark("", strings.TrimSpace(text))
}

// before probes an instruction, if it is of a kind that has a probe.
func (k *kernel) before(o op) {
	switch a, isAccess := o.access(); {
	case isAccess:
		k.access(o.guard, a)
	case o.name == "bra" && o.guard != "":
		taken, not := 1, 0
		if strings.HasPrefix(o.guard, "@!") {
			taken, not = 0, 1
		}
		k.emit("selp.b64 %%gpulog_a, %d, %d, %s; mov.b64 %%gpulog_b, 0;", taken, not, strings.TrimLeft(o.guard, "@!"))
		k.probe("", "gpulog_probe", "branch")
	case o.wholeBarrier():
		k.mark(o.guard, "barrier")
	case o.name == "bar" && o.has("warp"):
		k.mark(o.guard, "warp_barrier")
	}
}

func (k *kernel) access(guard string, a access) {
	offset := cmp.Or(a.offset, "0")
	if k.narrow[a.base] || k.narrow[strings.TrimRight(a.base, "0123456789")] {
		k.emit("add.s32 %%gpulog_w, %s, %s; cvt.u64.u32 %%gpulog_a, %%gpulog_w;", a.base, offset)
	} else {
		k.emit("mov.u64 %%gpulog_a, %s; add.s64 %%gpulog_a, %%gpulog_a, %s;", a.base, offset)
	}
	if a.lanes > 0 && a.lanes < 32 {
		if k.emit("mov.u32 %%gpulog_w, %%laneid;"); guard == "" {
			k.emit("setp.lt.u32 %%gpulog_p, %%gpulog_w, %d;", a.lanes)
		} else {
			k.emit("setp.lt.and.u32 %%gpulog_p, %%gpulog_w, %d, %s;", a.lanes, guard[1:])
		}
		guard = "@%gpulog_p"
	}
	function, extent := "gpulog_probe", a.bytes
	if a.space == "" {
		function = "gpulog_access"
	} else if a.space == "shared" {
		extent |= sharedSpace
	}
	k.emit("mov.b64 %%gpulog_b, %#x;", extent)
	k.probe(guard, function, a.kind)
}
