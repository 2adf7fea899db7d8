//go:build cgo && linux

package scale

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// panelTime is what one panel costs in one view. Its queries run one after another, where Grafana's may overlap.
type panelTime struct {
	panel, view string
	wall, cpu   timings
	series      int // that have a number
}

// timePanels returns the times of all panels in all views that differ, the slowest first.
func (p *prometheus) timePanels(t testing.TB, dashboards []dashboard, o options) (all []panelTime) {
	for _, d := range dashboards {
		seen := map[string]bool{}
		for _, v := range views {
			chosen, took := p.choose(t, d, v)
			if seen[fmt.Sprint(chosen)] {
				continue
			}
			seen[fmt.Sprint(chosen)] = true

			var whole time.Duration
			for _, panel := range d.Panels {
				name := d.name + ": " + panel.Title
				if !o.panels.MatchString(name + ", " + v.name) {
					continue
				}
				one := p.timePanel(t, panel.queries(t, chosen), o.repeats)
				one.panel = name
				one.view = v.name
				all = append(all, one)
				whole += one.wall.median()
			}
			fmt.Printf("%s, %s: variables %.3f s, all panels %.1f s\n", d.name, v.name, took.Seconds(), whole.Seconds())
		}
	}
	slices.SortFunc(all, func(a, b panelTime) int { return cmp.Compare(b.wall.median(), a.wall.median()) })
	return all
}

func (p *prometheus) timePanel(t testing.TB, queries []query, repeats int) (result panelTime) {
	for range repeats {
		result.series = 0
		cpuBefore := p.cpuTime(t)
		began := time.Now()
		for _, q := range queries {
			result.series += countSeries(p.ask(t, q))
		}
		result.wall = append(result.wall, time.Since(began))
		result.cpu = append(result.cpu, p.cpuTime(t)-cpuBefore)
	}
	return result
}

func (p *prometheus) ask(t testing.TB, q query) (answer model.Value) {
	var err error
	if q.span == 0 {
		answer, _, _, err = p.Query(t.Context(), q.expr, present)
	} else {
		answer, _, _, err = p.QueryRange(t.Context(), q.expr, v1.Range{Start: present.Add(-q.span), End: present, Step: q.step})
	}
	if err != nil {
		t.Errorf("%s: %v", q.expr, err)
	}
	return answer
}

func countSeries(answer model.Value) (count int) {
	isNumber := func(pair model.SamplePair) bool { return !math.IsNaN(float64(pair.Value)) }
	switch all := answer.(type) {
	case model.Vector:
		for _, sample := range all {
			if isNumber(model.SamplePair{Value: sample.Value}) {
				count++
			}
		}
	case model.Matrix:
		for _, stream := range all {
			if slices.ContainsFunc(stream.Values, isNumber) {
				count++
			}
		}
	}
	return count
}

// emptyPanels returns those that had no data in any view, so that their times say nothing.
func emptyPanels(times []panelTime) (empty []string) {
	series := map[string]int{}
	for _, one := range times {
		series[one.panel] += one.series
	}
	for panel, count := range series {
		if count == 0 {
			empty = append(empty, panel)
		}
	}
	slices.Sort(empty)
	return empty
}

func (p panelTime) String() string {
	return fmt.Sprintf("%s  CPU %5.2f s  %4d series  %s, %s", p.wall, p.cpu.median().Seconds(), p.series, p.panel, p.view)
}
