//go:build cgo && linux

package scale

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

// panelTime is what one panel costs in one view. Its queries run one after another, where Grafana's may overlap.
type panelTime struct {
	panel, view string
	wall, cpu   timings
	series      int // that have a number
}

func (p *prometheus) timeDashboard(t testing.TB, d dashboard, repeats int) (all []panelTime) {
	for _, v := range slices.Concat([]view{{name: "default"}}, views[d.name]) {
		began := time.Now()
		opened := testkit.Must(d.source(p.url).Open(d.Dashboard, v.picks))(t)
		variables := time.Since(began)

		var whole time.Duration
		for _, panel := range d.panels {
			one := panelTime{panel: d.title(panel), view: v.name}
			one.measure(t, p, opened, panel, repeats)
			all = append(all, one)
			whole += one.wall.median()
		}
		fmt.Printf("%s, %s: variables %.3f s, panels %.1f s\n", d.name, v.name, variables.Seconds(), whole.Seconds())
	}
	return all
}

func (p *panelTime) measure(t testing.TB, server *prometheus, opened grafana.View, panel grafana.Panel, repeats int) {
	for range repeats {
		cpuBefore := server.cpuTime(t)
		began := time.Now()
		answers, err := opened.Answer(panel)
		p.wall = append(p.wall, time.Since(began))
		p.cpu = append(p.cpu, server.cpuTime(t)-cpuBefore)
		p.series = countSeries(answers)
		if err != nil {
			t.Error(err)
			return
		}
	}
}

func countSeries(answers []model.Matrix) (count int) {
	isNumber := func(pair model.SamplePair) bool { return !math.IsNaN(float64(pair.Value)) }
	for _, stream := range slices.Concat(answers...) {
		if slices.ContainsFunc(stream.Values, isNumber) {
			count++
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
