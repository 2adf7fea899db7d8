package generate

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/identifier"
)

// Manual returns the text of docs/format.md, with its generated parts brought up to date.
func (f Format) Manual(page string) (string, error) {
	records, err := f.recordSections()
	if err != nil {
		return "", err
	}
	page, err = replacePart(page, "frames", f.frameTable())
	if err != nil {
		return "", err
	}
	page, err = replacePart(page, "code", constantTable(layout{}, f.Records.constantsOfType("Code")))
	if err != nil {
		return "", err
	}
	return replacePart(page, "records", records)
}

// replacePart replaces what lies between a pair of markers.
func replacePart(page, part, text string) (string, error) {
	start := fmt.Sprintf("<!-- Generated from the Go definitions: %s -->\n", part)
	const end = "<!-- End of the generated part -->\n"

	before, rest, _ := strings.Cut(page, start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("the page lacks %q, or %q after it", start, end)
	}
	return before + start + "\n" + text + "\n" + end + after, nil
}

func (f Format) allFrames() []Kind { return slices.Concat(entryFrames, f.Kinds) }

func (f Format) frameTable() string {
	var out strings.Builder
	out.WriteString("| Kind | Frame | Body |\n|---|---|---|\n")
	for _, kind := range f.allFrames() {
		body := kind.Body
		if kind.isArray() {
			body = fmt.Sprintf("an array of [%s](#%s) records", kind.Name, kind.Name)
		}
		if kind.NoC {
			body += "; only in recordings"
		}
		fmt.Fprintf(&out, "| %d | %s | %s |\n", kind.Number, kind.Name, body)
	}
	return out.String()
}

func (f Format) recordSections() (string, error) {
	var sections []string
	for _, kind := range f.Kinds {
		if !kind.isArray() {
			continue
		}
		l, err := f.Records.layout(kind.Struct)
		if err != nil {
			return "", err
		}

		summary := wrap(fmt.Sprintf("%s It takes %d bytes.", l.doc, l.bytes), columns)
		sections = append(sections, "### "+kind.Name+"\n", strings.Join(summary, "\n")+"\n", fieldTable(l))
		for _, group := range l.constants {
			sections = append(sections, constantTable(l, group))
		}
	}
	return strings.Join(sections, "\n"), nil
}

func fieldTable(l layout) string {
	var out strings.Builder
	out.WriteString("| Byte | Field | Type | |\n|---|---|---|---|\n")
	for _, line := range l.lines {
		if line.isPadding() {
			continue
		}
		var offsets []string
		for _, offset := range line.offsets {
			offsets = append(offsets, strconv.FormatInt(offset, 10))
		}
		fmt.Fprintf(&out, "| %s | %s | %s%s | %s |\n",
			strings.Join(offsets, ", "), quoted(line.names...), line.element, line.brackets(), line.doc)
	}
	return out.String()
}

// constantTable is headed by the fields that hold the constants, if their type says which.
func constantTable(l layout, group constGroup) string {
	heading := "Constant"
	for _, line := range l.lines {
		if line.codes != "" && line.codes == group.typeName {
			heading = quoted(line.names...)
		}
	}

	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", strings.Join(wrap(group.doc, columns), "\n"))
	fmt.Fprintf(&out, "| %s | Name | |\n|---|---|---|\n", heading)
	for _, constant := range group.constants {
		value := strconv.FormatUint(constant.value, 10)
		if constant.value > math.MaxUint32 {
			value = fmt.Sprintf("%#x", constant.value)
		}
		fmt.Fprintf(&out, "| %s | `%s` | %s |\n", value, constant.name, constant.doc)
	}
	return out.String()
}

// quoted lists the names of fields as C spells them.
func quoted(names ...string) string {
	var all []string
	for _, name := range names {
		all = append(all, "`"+identifier.Snake(name)+"`")
	}
	return strings.Join(all, ", ")
}
