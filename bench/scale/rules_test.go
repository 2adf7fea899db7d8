//go:build cgo && linux

package scale

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"go.yaml.in/yaml/v3"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// ruleFile has the chart's rules, with its default values.
type ruleFile struct {
	Groups []ruleGroup
}

type ruleGroup struct {
	Name  string
	Rules []rule
	Rest  object `yaml:",inline"`
}

type rule struct {
	Record string `yaml:",omitempty"`
	Expr   string
	Rest   object `yaml:",inline"`
}

func readRules(t testing.TB, chart string) ruleFile {
	helm := exec.Command(testkit.Program(t, "helm"), "template", chart, "--set", "monitoring.rules=true")
	for document := range strings.SplitSeq(testkit.Output(t, helm), "\n---\n") {
		if strings.Contains(document, "\nkind: PrometheusRule\n") {
			var resource struct{ Spec ruleFile }
			testkit.Check(t, yaml.Unmarshal([]byte(document), &resource))
			return resource.Spec
		}
	}
	t.Fatal("the chart has no rules")
	return ruleFile{}
}

func (f ruleFile) rules() (all []rule) {
	for _, group := range f.Groups {
		all = append(all, group.Rules...)
	}
	return all
}

// ruleTimes are the times that the server took for each group and each rule, by name.
type ruleTimes struct {
	groups, rules map[string]timings
	rounds        timings // of all groups together
	alerts        int     // that were pending or firing at the end
}

// timeRules waits for some rounds, in each of which the server evaluates every group. A rule that fails ends the test.
func (p *prometheus) timeRules(t testing.TB, rounds int) ruleTimes {
	times := ruleTimes{groups: map[string]timings{}, rules: map[string]timings{}}
	for range rounds {
		times.alerts = 0
		var round time.Duration
		for _, group := range p.awaitRound(t) {
			took := times.addGroup(t, group)
			times.groups[group.Name] = append(times.groups[group.Name], took)
			round += took
		}
		times.rounds = append(times.rounds, round)
	}
	return times
}

// awaitRound returns the groups, once each has been evaluated from now on.
func (p *prometheus) awaitRound(t testing.TB) []v1.RuleGroup {
	began := time.Now()
	isDue := func(group v1.RuleGroup) bool {
		return resultOf(group.Rules[len(group.Rules)-1]).LastEvaluation.Before(began)
	}
	for {
		time.Sleep(time.Second)
		groups := testkit.Must(p.Rules(t.Context(), nil))(t).Groups
		if len(groups) > 0 && !slices.ContainsFunc(groups, isDue) {
			return groups
		}
	}
}

func (r *ruleTimes) addGroup(t testing.TB, group v1.RuleGroup) (took time.Duration) {
	for i, rule := range group.Rules {
		result := resultOf(rule)
		if result.LastError != "" {
			t.Fatalf("%s: %s", result.Name, result.LastError)
		}
		name := fmt.Sprintf("%s, %d in %s", result.Name, i+1, group.Name)
		r.rules[name] = append(r.rules[name], seconds(result.EvaluationTime))
		r.alerts += len(result.Alerts)
		took += seconds(result.EvaluationTime)
	}
	return took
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

func (r ruleTimes) print() {
	const shown = 10
	printSlowest("group", r.groups, len(r.groups))
	printSlowest("rule", r.rules, shown)
	fmt.Printf("%s  all rules, with %d alerts pending or firing\n", r.rounds, r.alerts)
}
