package kernelclass

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
)

// rule gives its classes to a name that meets all of its conditions.
type rule struct {
	classes    classes
	conditions []condition
}

func is(c classes, conditions ...condition) rule { return rule{classes: c, conditions: conditions} }

// condition asks for any one of some phrases in a part of a name.
type condition struct {
	part    part
	phrases []phrase
}

type part int

const (
	own       part = iota // the function's bare name
	scope                 // its namespaces and classes
	path                  // both of those
	outermost             // its bare name, and those of its own template arguments
	nested                // all in its template arguments
	parts
)

// has returns the condition for some lists of phrases, which spaces separate.
func (p part) has(lists ...string) condition {
	c := condition{part: p}
	for written := range strings.FieldsSeq(strings.Join(lists, " ")) {
		c.phrases = append(c.phrases, parsePhrase(written))
	}
	return c
}

// firstRule returns the classes of the first rule that a name meets.
func firstRule(name kernelname.Parts) classes {
	byPart := [parts]words{
		own:       wordsOf(name.Own),
		scope:     wordsOf(name.Scopes...),
		path:      wordsOf(slices.Concat(name.Scopes, []string{name.Own})...),
		outermost: wordsOf(slices.Concat(name.Arguments, []string{name.Own})...),
		nested:    wordsOf(name.Nested...),
	}
	fails := func(c condition) bool { return !slices.ContainsFunc(c.phrases, byPart[c.part].has) }

	for _, r := range rules {
		if !slices.ContainsFunc(r.conditions, fails) {
			return r.classes
		}
	}
	return unknown
}
