package scrape

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestEndlessTextKeepsItsWholeLines(t *testing.T) {
	for unit, fault := range map[string]string{
		"b":                                     "a line is over the limit of 64 KiB",
		"\n":                                    "over the limit of 1,000,000 parts",
		"# " + strings.Repeat("b", 1000) + "\n": "over the limit of 32 MiB",
		"b{" + strings.Repeat(`c="",`, 1000) + "} 1\n": "the labels of a series are over the limit of 512",
	} {
		families, err := ReadText(testkit.Endless(exposition, unit))
		testkit.Contains(t, fmt.Sprint(err), fault)
		testkit.Equal(t, "the series before "+fault, families[0].GetMetric()[0].GetCounter().GetValue(), 2)
		testkit.Equal(t, "families", len(families), 1)
	}
}

func TestAnEndlessAnswerKeepsItsWholeFamilies(t *testing.T) {
	format := expfmt.NewFormat(expfmt.TypeProtoDelim)
	encode := func(family *dto.MetricFamily) string {
		var out strings.Builder
		testkit.Check(t, expfmt.NewEncoder(&out, format).Encode(family))
		return out.String()
	}
	good := encode(&dto.MetricFamily{Name: new("a")})

	const emptySeries = "\x22\x00"
	manySeries := protowire.AppendString(nil, strings.Repeat(emptySeries, maxParts))
	manyBuckets := encode(&dto.MetricFamily{Name: new("b"), Metric: []*dto.Metric{
		{Histogram: &dto.Histogram{PositiveDelta: make([]int64, 1<<20)}},
	}})

	for _, c := range []struct {
		answer io.Reader
		fault  string
	}{
		{answer: testkit.Endless(string(protowire.AppendVarint([]byte(good), 1<<50)), "x"), fault: "limit of 32 MiB"},
		{answer: strings.NewReader(good + string(manySeries)), fault: "1,000,000 parts"},
		{answer: strings.NewReader(good + strings.Repeat(manyBuckets, 9)), fault: "1,000,000 parts"},
		{answer: strings.NewReader(good + good[:2]), fault: "unexpected EOF"},
	} {
		url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", string(format))
			_, _ = io.Copy(w, c.answer)
		}))
		families, err := Fetch(t.Context(), url)
		testkit.Contains(t, fmt.Sprint(err), c.fault)
		testkit.Equal(t, "the family before "+c.fault, families[0].GetName(), "a")
	}
}
