//go:build cgo && linux

package scale

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// timeRules has a server evaluate the rules as if the history's present were now.
func timeRules(t testing.TB, o options, rules ruleFile) ruleTimes {
	reads := lookbacks{}
	reads.addRules(t, rules)
	p := startPrometheus(t, history{options: o, rules: rules, lookbacks: reads}.build(t), object{
		"rule_files": []string{yamlFile(t, rules)},
		"global":     object{"rule_query_offset": model.Duration(time.Since(present).Truncate(time.Second))},
	})
	defer p.stop()

	began := time.Now()
	cpuBefore := p.cpuTime(t)
	times := p.watchRules(t, rules, o.watch)
	times.cores = (p.cpuTime(t) - cpuBefore).Seconds() / time.Since(began).Seconds()
	return times
}

// timePanels returns the times of all panels in all views that differ, the slowest first.
func timePanels(t testing.TB, o options) (all []panelTime) {
	dashboards := readDashboards(t, o)
	reads := lookbacks{}
	for _, d := range dashboards {
		d.addLookbacks(t, reads)
	}
	p := startPrometheus(t, history{options: o, rules: readRules(t, o.chart), lookbacks: reads}.build(t), object{})
	defer p.stop()

	for _, d := range dashboards {
		all = append(all, p.timeDashboard(t, d, o.repeats)...)
	}
	slices.SortFunc(all, func(a, b panelTime) int { return cmp.Compare(b.wall.median(), a.wall.median()) })
	return all
}

// BenchmarkRules gives the time of all rules, which should be under a tenth of their intervals.
func BenchmarkRules(b *testing.B) {
	times := timeRules(b, flags, readRules(b, flags.chart))
	times.print()
	fmt.Println("Load average", loadAverage(b))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times.percentOfInterval(), "%interval")
	b.ReportMetric(100*times.cores, "%core")
}

// BenchmarkPanels gives the time of each panel, which should be under 2 s.
func BenchmarkPanels(b *testing.B) {
	times := timePanels(b, flags)
	for _, one := range times {
		if one.series > 0 || one.wall.median() > time.Second/10 {
			fmt.Println(one)
		}
	}
	fmt.Printf("No data in any view: %q\nLoad average %s\n", emptyPanels(times), loadAverage(b))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[0].wall.median().Seconds(), "s/slowest")
}
