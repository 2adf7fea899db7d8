//go:build cgo && linux

package scale

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// lookbacks say how far before now each metric is read.
type lookbacks map[string]time.Duration

// add notes the metrics of a query that is evaluated over some time up to now.
func (l lookbacks) add(t testing.TB, query string, over time.Duration) {
	expression, err := parser.NewParser(parser.Options{}).ParseExpr(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	parser.Inspect(expression, func(node parser.Node, parents []parser.Node) error {
		if selector, selects := node.(*parser.VectorSelector); selects {
			l[selector.Name] = max(l[selector.Name], over+selector.OriginalOffset+rangesOf(parents))
		}
		return nil
	})
}

func rangesOf(nodes []parser.Node) (sum time.Duration) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *parser.MatrixSelector:
			sum += n.Range
		case *parser.SubqueryExpr:
			sum += n.Range + n.OriginalOffset
		}
	}
	return sum
}

// addRules notes what the rules read when they are evaluated now.
func (l lookbacks) addRules(t testing.TB, file ruleFile) {
	for _, r := range file.rules() {
		l.add(t, r.Expr, 0)
	}
}

// addInputs notes what the past of recorded metrics is made from. It takes a rule to read only those before it.
func (l lookbacks) addInputs(t testing.TB, file ruleFile) {
	for _, r := range slices.Backward(file.rules()) {
		if back := l[r.Record]; r.Record != "" && back > 0 {
			l.add(t, r.Expr, back)
			l[r.Record] = back // a rule that reads its own last result needs no more history for that
		}
	}
}

// beyond returns the metrics that are read further back than some time, in order.
func (l lookbacks) beyond(back time.Duration) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(name string) bool { return l[name] <= back })
}

func TestLookbacksReachThroughRecordedSeries(t *testing.T) {
	l := lookbacks{}
	l.add(t, "rate(drawn[1m])", time.Hour)
	file := ruleFile{Groups: []ruleGroup{{Rules: []rule{
		{Record: "recorded", Expr: "rate(raw[5m]) or recorded offset 1m"},
		{Expr: "max_over_time(recorded[6h] offset 30m) and max_over_time(present[1h:1m]) and up"},
	}}}}
	l.addRules(t, file)
	l.addInputs(t, file)

	testkit.Equal(t, "lookbacks", l, lookbacks{
		"drawn": 61 * time.Minute, "raw": 395 * time.Minute, "recorded": 390 * time.Minute, "present": time.Hour, "up": 0,
	})
	testkit.Equal(t, "beyond 2 hours", l.beyond(2*time.Hour), []string{"raw", "recorded"})
}
