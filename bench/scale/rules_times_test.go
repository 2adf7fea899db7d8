//go:build cgo && linux

package scale

import (
	"fmt"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// ruleTimes are the times that the server itself gives for each evaluation.
type ruleTimes struct {
	groups map[string]*groupTimes
	rules  map[string]timings
	cores  float64 // that the server used, if it did nothing else
}

type groupTimes struct {
	timings
	interval time.Duration
	last     time.Time
	alerts   int // that were pending or firing then
}

// watchRules takes at least some time, and until each group has been evaluated. A rule that fails ends the test.
func (p *prometheus) watchRules(t testing.TB, file ruleFile, length time.Duration) ruleTimes {
	times := ruleTimes{groups: map[string]*groupTimes{}, rules: map[string]timings{}}
	began := time.Now()
	for time.Since(began) < length || len(times.groups) < len(file.Groups) {
		time.Sleep(time.Second + min(length, defaultRuleInterval/4))
		for _, group := range testkit.Must(p.Rules(t.Context(), nil))(t).Groups {
			times.add(t, group)
		}
	}
	return times
}

// add takes a group's last evaluation, if that is new.
func (r ruleTimes) add(t testing.TB, group v1.RuleGroup) {
	last := resultOf(group.Rules[len(group.Rules)-1]).LastEvaluation
	if last.IsZero() {
		return
	}
	if r.groups[group.Name] == nil {
		r.groups[group.Name] = &groupTimes{interval: seconds(group.Interval)}
	}
	g := r.groups[group.Name]
	if last.Equal(g.last) {
		return
	}

	g.last = last
	g.alerts = 0
	var took time.Duration
	for _, rule := range group.Rules {
		result := resultOf(rule)
		if result.LastError != "" {
			t.Fatalf("%s: %s", result.Name, result.LastError)
		}
		r.rules[result.Name] = append(r.rules[result.Name], seconds(result.EvaluationTime))
		g.alerts += len(result.Alerts)
		took += seconds(result.EvaluationTime)
	}
	g.timings = append(g.timings, took)
}

// resultOf gives both kinds of rule one type.
func resultOf(rule any) v1.AlertingRule {
	if r, records := rule.(v1.RecordingRule); records {
		return v1.AlertingRule{
			Name: r.Name, LastError: r.LastError, EvaluationTime: r.EvaluationTime, LastEvaluation: r.LastEvaluation,
		}
	}
	return rule.(v1.AlertingRule)
}

// percentOfInterval adds up those of the groups, as if they ran one after another.
func (r ruleTimes) percentOfInterval() (percent float64) {
	for _, g := range r.groups {
		percent += 100 * g.median().Seconds() / g.interval.Seconds()
	}
	return percent
}

func (r ruleTimes) print() {
	const rulesShown = 10
	groups := map[string]timings{}
	for name, g := range r.groups {
		groups[fmt.Sprintf("%s, every %s, with %d alerts", name, g.interval, g.alerts)] = g.timings
	}
	printSlowest("group", groups, len(groups))
	printSlowest("rule", r.rules, rulesShown)
}
