//go:build cgo && linux

package scale

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type variable struct {
	Type, Name string
	Query      string
	Current    struct{ Value any }
	IncludeAll bool
	AllValue   string
}

// choices are the values of a dashboard's variables, by name.
type choices map[string]string

// fill replaces the variables in a query, Grafana's own among them.
func (c choices) fill(expr string, span, step time.Duration) string {
	own := map[string]string{
		"__range":         model.Duration(span).String(),
		"__range_s":       fmt.Sprint(span.Seconds()),
		"__interval":      model.Duration(step).String(),
		"__rate_interval": model.Duration(max(step+scrapeInterval, 4*scrapeInterval)).String(),
	}
	return os.Expand(expr, func(reference string) string {
		name, _, _ := strings.Cut(reference, ":") // what follows is a format
		if value, chosen := c[name]; chosen {
			return value
		}
		return cmp.Or(own[name], "$"+reference) // such as $1 in label_replace
	})
}

// view is what a user picks. A variable takes the first of its values that is among the picks. With none it is All if
// it can be, and otherwise its first value.
type view struct {
	name  string
	picks []string
}

var views = []view{
	{name: "default"},
	{name: "most pods", picks: []string{"serving", "chat"}},
	{name: "most ranks", picks: []string{"research", "pretrain"}},
	{name: "hung", picks: []string{"vision", "hung"}},
	{name: "crashed", picks: []string{"vision", "crashed"}},
	{name: "probes", picks: []string{"physics", "solver"}},
}

var labelValues = regexp.MustCompile(`^label_values\((.+), *(\w+)\)$`)

// choose asks for each variable's values as Grafana would, and returns how long all that took too.
func (p *prometheus) choose(t testing.TB, d dashboard, v view) (choices, time.Duration) {
	began := time.Now()
	span := duration(t, d.Time.From)
	chosen := choices{}
	for _, variable := range d.Templating.List {
		if variable.Type != "query" {
			chosen[variable.Name] = fmt.Sprint(variable.Current.Value)
			continue
		}
		values := p.valuesOf(t, chosen.fill(variable.Query, span, scrapeInterval), span)
		chosen[variable.Name] = v.pick(variable, values)
	}
	return chosen, time.Since(began)
}

func (p *prometheus) valuesOf(t testing.TB, query string, span time.Duration) (values []string) {
	match := labelValues.FindStringSubmatch(query)
	if match == nil {
		t.Fatalf("a variable has the query %s, and only label_values is known", query)
	}
	found, _, _, err := p.LabelValues(t.Context(), match[2], []string{match[1]}, present.Add(-span), present)
	testkit.Check(t, err)
	if len(found) == 0 {
		t.Fatalf("%s has no values", query)
	}
	for _, value := range found {
		values = append(values, string(value))
	}
	return values
}

func (v view) pick(variable variable, values []string) string {
	for _, pick := range v.picks {
		if slices.Contains(values, pick) {
			return pick
		}
	}
	if variable.IncludeAll {
		return cmp.Or(variable.AllValue, "("+strings.Join(values, "|")+")")
	}
	return values[0]
}
