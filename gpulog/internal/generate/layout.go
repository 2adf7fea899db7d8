package generate

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// layout is a struct as it lies in a file.
type layout struct {
	name, doc string
	bytes     int64
	lines     []fieldLine
	constants []constGroup // of the file that declares it
}

// fieldLine is the fields that one line declares, which share a type and a comment.
type fieldLine struct {
	names   []string
	offsets []int64
	doc     string
	element string // a type of number such as "uint32", or the name of a struct
	length  int64  // of an array, or 0
	codes   string // the named type of its codes or flags, or ""
}

func (l fieldLine) isPadding() bool { return l.names[0] == "_" }

// Every supported machine lays structs out as this one does.
var sizes = types.SizesFor("gc", "amd64")

// tagMeanings describe a field that has a struct tag and no comment.
var tagMeanings = map[string]string{
	"name":  "the id of a name in the dictionary",
	"stack": "the id of a stack in the dictionary, or 0",
}

// layout fails for a struct that C could lay out in another way, or that holds more than numbers.
func (s *Source) layout(name string) (layout, error) {
	declaration, doc, file, err := s.findStruct(name)
	if err != nil {
		return layout{}, err
	}
	fields := s.types.Scope().Lookup(name).Type().Underlying().(*types.Struct)
	result := layout{name: name, doc: doc, constants: s.constants(file)}

	index := 0
	for _, declared := range declaration.Fields.List {
		line, err := result.place(declared, fields.Field(index).Type())
		if err != nil {
			return layout{}, fmt.Errorf("%s.%s: %w", name, fields.Field(index).Name(), err)
		}
		tag := reflect.StructTag(fields.Tag(index)).Get("gpulog")
		line.doc = cmp.Or(line.doc, tagMeanings[tag])
		result.lines = append(result.lines, line)
		index += len(line.names)
	}

	if over := result.bytes % frames.WordBytes; over != 0 {
		return layout{}, fmt.Errorf("%s must fill whole words: end it with _ [%d]byte", name, frames.WordBytes-over)
	}
	return result, nil
}

// place puts the fields of one line at the end of the layout.
func (l *layout) place(declared *ast.Field, fieldType types.Type) (fieldLine, error) {
	line := fieldLine{doc: prose(declared.Doc, declared.Comment)}
	if err := line.setType(fieldType); err != nil {
		return line, err
	}
	if len(declared.Names) == 0 {
		return line, fmt.Errorf("give the embedded %s a name", fieldType)
	}
	alignment := sizes.Alignof(fieldType)
	if over := l.bytes % alignment; over != 0 {
		return line, fmt.Errorf("padding must be spelled out: put _ [%d]byte before it", alignment-over)
	}

	for _, name := range declared.Names {
		line.names = append(line.names, name.Name)
		line.offsets = append(line.offsets, l.bytes)
		l.bytes += sizes.Sizeof(fieldType)
	}
	return line, nil
}

func (l *fieldLine) setType(fieldType types.Type) error {
	if array, ok := fieldType.Underlying().(*types.Array); ok {
		l.length = array.Len()
		fieldType = array.Elem()
	}
	var typeName string
	if named, ok := fieldType.(*types.Named); ok {
		typeName = named.Obj().Name()
	}

	number, isNumber := fieldType.Underlying().(*types.Basic)
	switch {
	case isNumber:
		l.element = types.Typ[number.Kind()].Name() // so that byte is uint8
		l.codes = typeName
	case strings.HasPrefix(fieldType.String(), "sync/atomic."):
		l.element = strings.ToLower(typeName)
	default:
		l.element = typeName
	}

	if cTypes[l.element] == "" {
		return fmt.Errorf("a %s cannot be in a file: use numbers of a fixed size, and arrays of them", fieldType)
	}
	return nil
}
