// Package generate writes the C header and the documentation of the file format from its Go definitions, so that the
// three cannot drift apart. A test of package gpulog runs it.
package generate

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strings"
)

// Kind is a kind of frame that holds records.
type Kind struct {
	Number int
	Name   string
	Struct string // the name of its Go type
	Body   string // describes a frame that is not an array of Struct
	NoC    bool   // libgpulog never meets it
}

func (k Kind) isArray() bool { return k.Body == "" }

// Source is a Go package, parsed with its comments and checked for its types and values.
type Source struct {
	files []*ast.File
	types *types.Package
}

// Load reads the package in dir.
func Load(dir string) (*Source, error) {
	listing, err := build.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}

	var source Source
	positions := token.NewFileSet()
	for _, name := range listing.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(dir, name), nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		source.files = append(source.files, file)
	}

	config := types.Config{Importer: importer.ForCompiler(positions, "source", nil), IgnoreFuncBodies: true}
	source.types, err = config.Check(listing.Name, positions, source.files, nil)
	return &source, err
}

// constGroup is the exported constants of one declaration.
type constGroup struct {
	doc       string
	typeName  string // empty unless they are codes or flags of a named type
	constants []namedConstant
}

type namedConstant struct {
	name, doc string
	value     uint64
}

// constants returns the exported whole-number constants that a file declares.
func (s *Source) constants(file *ast.File) []constGroup {
	var groups []constGroup
	for _, declaration := range file.Decls {
		block, ok := declaration.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST {
			continue
		}
		group := constGroup{doc: prose(block.Doc)}
		for _, spec := range block.Specs {
			s.addConstants(&group, spec.(*ast.ValueSpec))
		}
		if len(group.constants) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// constantsOfType returns those of a named type, which must be in one declaration.
func (s *Source) constantsOfType(name string) constGroup {
	for _, file := range s.files {
		for _, group := range s.constants(file) {
			if group.typeName == name {
				return group
			}
		}
	}
	return constGroup{}
}

func (s *Source) addConstants(group *constGroup, spec *ast.ValueSpec) {
	for _, name := range spec.Names {
		object, ok := s.types.Scope().Lookup(name.Name).(*types.Const)
		if !ok || !object.Exported() || object.Val().Kind() != constant.Int {
			continue
		}
		if named, ok := object.Type().(*types.Named); ok {
			group.typeName = named.Obj().Name()
		}
		value, _ := constant.Uint64Val(object.Val())
		doc := prose(spec.Doc, spec.Comment)
		group.constants = append(group.constants, namedConstant{name: name.Name, doc: doc, value: value})
	}
}

// findStruct returns the declaration of a struct, its comment, and the file that holds it.
func (s *Source) findStruct(name string) (*ast.StructType, string, *ast.File, error) {
	for _, file := range s.files {
		for _, declaration := range file.Decls {
			block, ok := declaration.(*ast.GenDecl)
			if !ok || block.Tok != token.TYPE {
				continue
			}
			spec := block.Specs[0].(*ast.TypeSpec)
			if fields, ok := spec.Type.(*ast.StructType); ok && spec.Name.Name == name {
				return fields, prose(block.Doc), file, nil
			}
		}
	}
	return nil, "", nil, fmt.Errorf("package %s has no struct %s in a declaration of its own", s.types.Name(), name)
}

var docLink = regexp.MustCompile(`\[([A-Z][\w.]*)\]`)

// prose returns the text of comments on one line, with links as plain names.
func prose(comments ...*ast.CommentGroup) string {
	var words []string
	for _, comment := range comments {
		words = append(words, strings.Fields(comment.Text())...)
	}
	return docLink.ReplaceAllString(strings.Join(words, " "), "$1")
}
