package totals

import (
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func parse(t *testing.T, lines ...string) Totals {
	exposition := strings.Join(lines, "\n") + "\n"
	return New(testkit.Must(scrape.ReadText(strings.NewReader(exposition)))(t))
}

func TestSumTellsAbsentFromZero(t *testing.T) {
	scraped := parse(t, "zero_total 0", `some_total{a="x"} 1`, `some_total{a="y"} 2`)
	for family, want := range map[string][]any{
		"zero_total":   {0.0, true},
		"some_total":   {3.0, true},
		"absent_total": {0.0, false},
	} {
		sum, found := scraped.Sum(family)
		testkit.Equal(t, family, []any{sum, found}, want)
	}
}

func TestBy(t *testing.T) {
	scraped := parse(t, `n{a="x",b="1"} 1`, `n{a="x",b="2"} 2`, `n{a="line\nend",b="2"} 4`)
	testkit.Equal(t, "by b", scraped.By("n", "b"), map[string]float64{"1": 1, "2": 6})
	testkit.Equal(t, "by both", scraped.By("n", "b", "a"), map[string]float64{"1 x": 1, "2 x": 2, `2 line\nend`: 4})
	testkit.Equal(t, "merged", Merge(scraped, scraped).By("n", "b"), map[string]float64{"1": 2, "2": 12})
}

func TestSharingLabelsChangesNoSum(t *testing.T) {
	first := parse(t, `n{a="x"} 1`, `n{a="x",b="y"} 2`)
	second := parse(t, `n{a="x"} 4`, `n{b="x"} 8`, `n{a="xby"} 16`)
	sets := LabelSets{}
	sets.Share(first)
	sets.Share(second)

	testkit.Equal(t, "sets", len(sets), 4)
	testkit.Equal(t, "sums", Merge(first, second).By("n", "a"), map[string]float64{"x": 7, "": 8, "xby": 16})
}

func TestSince(t *testing.T) {
	before := parse(t, `n{s="grown"} 10`, `n{s="restarted"} 10`, `n{s="gone"} 10`, "# TYPE g gauge", "g 5")
	now := parse(t, `n{s="grown"} 13`, `n{s="restarted"} 2`, `n{s="new"} 1`, "# TYPE g gauge", "g 7")
	growth := now.Since(before)

	testkit.Equal(t, "counters", growth.By("n", "s"), map[string]float64{"grown": 3, "restarted": 2, "new": 1})
	testkit.Equal(t, "a gauge", growth.By("g"), map[string]float64{"": 7})
	testkit.Equal(t, "cumulative", growth.Cumulative().By("n", "s"), now.By("n", "s"))
}

func TestOnlyOneOfQUDAsFilesCounts(t *testing.T) {
	const (
		profile = `gpu_quda_modeled_seconds_total{kernel="k"} 1`
		trace   = `gpu_quda_traced_modeled_seconds_total{kernel="k"} 2`
		async   = `gpu_quda_async_modeled_seconds_total{kernel="k"} 3`
	)
	testkit.Equal(t, "all", parse(t, profile, trace, async).Work(), []Work{{Name: "k (modeled)", Seconds: 1}})
	testkit.Equal(t, "no profile", parse(t, trace, async).Work(), []Work{{Name: "k (modeled)", Seconds: 2}})
	testkit.Equal(t, "only async", parse(t, async).Work(), []Work{{Name: "k (modeled, async)", Seconds: 3}})
}

func TestASeriesWithANewTimeOfCreationHasRestarted(t *testing.T) {
	scrapeOf := func(value float64, created int64) Totals {
		counter := &dto.Counter{Value: &value, CreatedTimestamp: &timestamppb.Timestamp{Seconds: created}}
		return New([]*dto.MetricFamily{{Name: new("n"), Metric: []*dto.Metric{{Counter: counter}}}})
	}
	testkit.Equal(t, "the same series", scrapeOf(5, 1).Since(scrapeOf(3, 1)).By("n"), map[string]float64{"": 2})
	testkit.Equal(t, "a new one", scrapeOf(5, 2).Since(scrapeOf(3, 1)).By("n"), map[string]float64{"": 5})
}

func TestAWindowHasOnlyTheLatestGauges(t *testing.T) {
	var w Window
	for i, value := range []string{"1", "2", "3"} {
		w.Add(parse(t, "# TYPE g gauge", "g "+value), time.Unix(int64(i), 0), time.Minute)
	}
	growth, period := w.Growth()
	testkit.Equal(t, "period", period, 2*time.Second)
	testkit.Equal(t, "gauge", growth.By("g"), map[string]float64{"": 3})
}
