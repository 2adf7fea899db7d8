package grafana

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
)

// View is a dashboard whose variables have values.
type View struct {
	Source  Source
	Values  map[string]string   // as they go into queries
	Options map[string][]Option // what else could be chosen
}

// Option is an entry of a variable's menu.
type Option struct {
	Text  string
	Value string
}

// Open gives each variable the value that is chosen for it, as by a link, or else its default.
func (s Source) Open(d Dashboard, chosen map[string]string) (View, error) {
	view := View{Source: s, Options: map[string][]Option{}}
	view.Values = map[string]string{
		"__range":         model.Duration(s.Range).String(),
		"__rate_interval": model.Duration(s.rateInterval()).String(),
	}

	for _, variable := range d.Templating.List {
		if variable.Type != "query" {
			continue
		}
		options, err := view.options(variable)
		if err != nil {
			return view, fmt.Errorf("the variable %s: %w", variable.Name, err)
		}
		view.Options[variable.Name] = options

		value, isChosen := chosen[variable.Name]
		if !isChosen {
			value = variable.defaultValue(options)
		}
		view.Values[variable.Name] = value
	}
	return view, nil
}

func (v Variable) defaultValue(options []Option) string {
	switch {
	case v.IncludeAll:
		var patterns []string
		for _, option := range options {
			patterns = append(patterns, regexp.QuoteMeta(option.Value))
		}
		return cmp.Or(v.AllValue, "("+strings.Join(patterns, "|")+")")
	case len(options) == 0:
		return ""
	default:
		return options[0].Value
	}
}

var (
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	queryResult = regexp.MustCompile(`^query_result\((.+)\)$`)
	reference   = regexp.MustCompile(`\$[a-z_]+`)
	escapes     = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

func (v View) options(variable Variable) ([]Option, error) {
	lines, err := v.lines(v.Fill(variable.Query))
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(cmp.Or(strings.Trim(variable.Regex, "/"), "(.+)"))
	if err != nil {
		return nil, err
	}

	// The groups "text" and "value" are both the first, unless they are named.
	text := max(pattern.SubexpIndex("text"), 1)
	value := max(pattern.SubexpIndex("value"), 1)
	var options []Option
	for _, line := range lines {
		if match := pattern.FindStringSubmatch(line); match != nil {
			options = append(options, Option{Text: match[text], Value: match[value]})
		}
	}
	if variable.Sort != 0 {
		slices.SortFunc(options, func(a, b Option) int { return cmp.Compare(a.Text, b.Text) })
	}
	return options, nil
}

// lines runs a variable's query.
func (v View) lines(query string) ([]string, error) {
	if match := labelValues.FindStringSubmatch(query); match != nil {
		return v.Source.labelValues(match[1], match[2])
	}
	match := queryResult.FindStringSubmatch(query)
	if match == nil {
		return nil, fmt.Errorf("%q is of no known form", query)
	}

	samples, err := v.Source.instantQuery(match[1])
	var lines []string
	for _, sample := range samples {
		lines = append(lines, sample.Metric.String())
	}
	return lines, err
}

// Fill puts the variables' values into a query. Like Grafana, it leaves alone what names no variable.
func (v View) Fill(query string) string {
	return reference.ReplaceAllStringFunc(query, func(name string) string {
		value, known := v.Values[name[1:]]
		if !known {
			return name
		}
		return escapes.Replace(value)
	})
}

// Query returns a target's series. Those of an instant query have one sample.
func (v View) Query(target Target) (model.Matrix, error) {
	if !target.Instant {
		return v.Source.rangeQuery(v.Fill(target.Expr))
	}

	samples, err := v.Source.instantQuery(v.Fill(target.Expr))
	series := model.Matrix{}
	for _, sample := range samples {
		point := model.SamplePair{Timestamp: sample.Timestamp, Value: sample.Value}
		series = append(series, &model.SampleStream{Metric: sample.Metric, Values: []model.SamplePair{point}})
	}
	return series, err
}

// Answer returns the series of each of a panel's targets.
func (v View) Answer(panel Panel) ([]model.Matrix, error) {
	var answers []model.Matrix
	for _, target := range panel.Targets {
		series, err := v.Query(target)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", panel.Title, err)
		}
		answers = append(answers, series)
	}
	return answers, nil
}
