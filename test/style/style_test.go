// Package style holds the Go code to one step a line, in the ways that no linter checks.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fault says how a node breaks the rule of one step a line, or returns "".
func fault(node ast.Node) string {
	switch n := node.(type) {
	case *ast.IfStmt:
		return headerFault(n.Init, n.Cond)
	case *ast.SwitchStmt:
		return headerFault(n.Init, n)
	case *ast.AssignStmt:
		return assignmentFault(n)
	}
	return ""
}

// headerFault allows the header of an if or a switch only to declare what it tests.
func headerFault(header ast.Stmt, test ast.Node) string {
	if header == nil {
		return ""
	}
	assignment, ok := header.(*ast.AssignStmt)
	if !ok || assignment.Tok != token.DEFINE {
		return "the header hides an action: put it on a line of its own"
	}
	if !mentionsAny(test, assignment.Lhs) {
		return "the header declares what it does not test: put it on a line of its own"
	}
	return ""
}

func mentionsAny(test ast.Node, names []ast.Expr) bool {
	for node := range ast.Preorder(test) {
		identifier, ok := node.(*ast.Ident)
		if ok && slices.Contains(texts(names), identifier.Name) {
			return true
		}
	}
	return false
}

// assignmentFault allows several values in one assignment only for a swap.
func assignmentFault(assignment *ast.AssignStmt) string {
	if len(assignment.Rhs) == 1 {
		return ""
	}
	targets := texts(assignment.Lhs)
	slices.Reverse(targets)
	if slices.Equal(targets, texts(assignment.Rhs)) {
		return ""
	}
	return "several assignments share a line: give each its own"
}

func texts(expressions []ast.Expr) []string {
	var all []string
	for _, expression := range expressions {
		all = append(all, types.ExprString(expression))
	}
	return all
}

// faults returns those of one file. Source is its text, or nil to read it from path.
func faults(t *testing.T, path string, source any) []string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for node := range ast.Preorder(file) {
		if why := fault(node); why != "" {
			found = append(found, files.Position(node.Pos()).String()+": "+why)
		}
	}
	return found
}

func TestOneStepALine(t *testing.T) {
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		for _, found := range faults(t, path, nil) {
			t.Error(found)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheRuleItself(t *testing.T) {
	for statement, want := range map[string]int{
		"if err := f(); err != nil {}": 0,
		"switch n := f(); n {}":        0,
		"a, b = b, a":                  0,
		"a, err := f()":                0,
		"if f(); ok {}":                1,
		"if a = f(); a {}":             1,
		"if a := f(); b {}":            1,
		"a, b := f(), g()":             1,
	} {
		got := faults(t, "example.go", "package p; func _() { "+statement+" }")
		if len(got) != want {
			t.Errorf("%s: got %q, want %d faults", statement, got, want)
		}
	}
}
