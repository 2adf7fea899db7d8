//go:build cgo && linux

package scale

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// backfilled is a fleet's history, and what is to be asked of it.
type backfilled struct {
	options
	data       string
	rules      ruleFile
	dashboards []dashboard
}

func backfill(t testing.TB, o options) backfilled {
	if o.dir == "" {
		o.dir = t.TempDir()
	}
	b := backfilled{options: o, rules: readRules(t, o.chart), dashboards: readDashboards(t, o.chart, o.span)}

	reads := lookbacks{}
	for _, d := range b.dashboards {
		d.addLookbacks(t, reads)
	}
	reads.addRules(t, b.rules)
	b.data = history{options: o, rules: b.rules, lookbacks: reads}.build(t)
	return b
}

// timeRules has a server evaluate the rules as if the history's present were now.
func (b backfilled) timeRules(t testing.TB) ruleTimes {
	p := startPrometheus(t, b.data, object{
		"rule_files": []string{yamlFile(t, b.rules)},
		"global": object{
			"evaluation_interval": model.Duration(b.ruleInterval),
			"rule_query_offset":   model.Duration(time.Since(present).Truncate(time.Second)),
		},
	})
	defer p.stop()

	p.awaitRound(t) // in the first, rules lack the results of other groups
	began := time.Now()
	cpuBefore := p.cpuTime(t)
	times := p.timeRules(t, b.repeats)
	times.print()
	share := (p.cpuTime(t) - cpuBefore).Seconds() / time.Since(began).Seconds()
	fmt.Printf("CPU %.2f s in each %s, load average %s\n", share*b.ruleInterval.Seconds(), b.ruleInterval, loadAverage(t))
	return times
}

func (b backfilled) timePanels(t testing.TB) []panelTime {
	p := startPrometheus(t, b.data, object{})
	defer p.stop()
	return p.timePanels(t, b.dashboards, b.options)
}

// BenchmarkRules gives the time of one round of all rules, which should be under a tenth of their interval.
func BenchmarkRules(b *testing.B) {
	rounds := backfill(b, flags).timeRules(b).rounds
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*rounds.median().Seconds()/flags.ruleInterval.Seconds(), "%interval")
}

// BenchmarkPanels gives the time of each panel, which should be under 2 s.
func BenchmarkPanels(b *testing.B) {
	times := backfill(b, flags).timePanels(b)
	if len(times) == 0 {
		b.Fatal("no panel matches")
	}
	for _, one := range times {
		if one.series > 0 || one.wall.median() > time.Second/10 {
			fmt.Println(one)
		}
	}
	fmt.Printf("No data in any view: %q\nLoad average %s\n", emptyPanels(times), loadAverage(b))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[0].wall.median().Seconds(), "s/slowest")
}
