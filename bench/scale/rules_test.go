//go:build cgo && linux

package scale

import (
	"cmp"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// defaultRuleInterval is the Prometheus Operator's.
const defaultRuleInterval = 30 * time.Second

// ruleFile has the chart's rules, with its default values.
type ruleFile struct {
	Groups []ruleGroup
}

type ruleGroup struct {
	Name     string
	Interval model.Duration
	Rules    []rule
	Rest     object `yaml:",inline"`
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
			for i, group := range resource.Spec.Groups {
				resource.Spec.Groups[i].Interval = cmp.Or(group.Interval, model.Duration(defaultRuleInterval))
			}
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
