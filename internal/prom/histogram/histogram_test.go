package histogram

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestEqualsClientGolang(t *testing.T) {
	classic := []float64{0x1p-20, 0.25, 1, 1024}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		theirs := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h", Buckets: classic, NativeHistogramBucketFactor: 1.1, NativeHistogramMaxBucketNumber: MaxBuckets})
		var ours, part Histogram
		for i := range random.IntN(2000) {
			v := math.Exp(random.NormFloat64() * float64(seed%8))
			v = []float64{v, v, v, -v, 0, 1e-300, math.Ldexp(1, random.IntN(20)-10)}[random.IntN(7)]
			theirs.Observe(v)
			[]*Histogram{&ours, &part}[i%2].Observe(v)
		}
		ours.Merge(&part)
		var want dto.Metric
		testkit.Check(t, theirs.Write(&want))
		got := ours.Proto(classic)
		testkit.Near(t, "sum", got.GetSampleSum(), want.GetHistogram().GetSampleSum(), 1e-6)
		// After it has merged buckets, client_golang keeps some that are empty.
		if want.GetHistogram().GetSchema() == schema {
			testkit.Equal(t, "histogram", got, want.GetHistogram(), protocmp.Transform(), protocmp.IgnoreFields(got, "created_timestamp", "sample_sum"))
		}
		a, b := Counts{}, Counts{}
		a.Add(got)
		b.Add(want.GetHistogram())
		if testkit.Equal(t, "schema", got.GetSchema(), want.GetHistogram().GetSchema()); len(a) > 0 {
			testkit.Near(t, "p90", a.Quantile(0.9), b.Quantile(0.9), 1e-9)
		}
	}
}

func TestQuantileOfADifference(t *testing.T) {
	var h Histogram
	counts := Counts{}
	for range 1000 {
		h.Observe(100)
	}
	counts.Subtract(h.Proto(nil))
	for i := range 100 {
		h.Observe(float64(i + 1))
	}
	counts.Add(h.Proto(nil))
	testkit.Near(t, "median", counts.Quantile(0.5), 50, 0.05)
}
