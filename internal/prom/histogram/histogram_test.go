package histogram

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/gpuexporter/gpu-exporter/internal/bucket"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var classicBounds = []float64{0x1p-20, 0.25, 1, 1024}

// randomValues returns mostly log-normal values, and some that are negative, near zero or on a bound.
func randomValues(seed uint64) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	sigma := float64(seed % 8)
	values := make([]float64, random.IntN(2000))
	for i := range values {
		v := math.Exp(random.NormFloat64() * sigma)
		powerOfTwo := math.Ldexp(1, random.IntN(20)-10)
		choices := []float64{v, v, v, -v, 0, 1e-300, powerOfTwo}
		values[i] = choices[random.IntN(len(choices))]
	}
	return values
}

func byClientGolang(t *testing.T, values []float64) *dto.Histogram {
	h := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:                           "h",
		Buckets:                        classicBounds,
		NativeHistogramBucketFactor:    1.1,
		NativeHistogramMaxBucketNumber: MaxBuckets,
	})
	for _, v := range values {
		h.Observe(v)
	}
	var m dto.Metric
	testkit.Check(t, h.Write(&m))
	return m.GetHistogram()
}

func byMergingHalves(values []float64) *dto.Histogram {
	var halves [2]Histogram
	for i, v := range values {
		halves[i%2].Observe(v)
	}
	halves[0].Merge(&halves[1])
	return halves[0].Proto(classicBounds)
}

func countsOf(h *dto.Histogram) Counts {
	counts := Counts{}
	counts.Add(h)
	return counts
}

func TestEqualsClientGolang(t *testing.T) {
	for seed := range uint64(200) {
		values := randomValues(seed)
		got := byMergingHalves(values)
		want := byClientGolang(t, values)

		testkit.Near(t, "sum", got.GetSampleSum(), want.GetSampleSum(), 1e-6)
		testkit.Equal(t, "schema", got.GetSchema(), want.GetSchema())

		// After it has merged buckets, client_golang keeps some that are empty.
		if want.GetSchema() == schema {
			ignored := protocmp.IgnoreFields(got, "created_timestamp", "sample_sum")
			testkit.Equal(t, "histogram", got, want, protocmp.Transform(), ignored)
		}
		if counts := countsOf(got); len(counts) > 0 {
			testkit.Near(t, "p90", counts.Quantile(0.9), countsOf(want).Quantile(0.9), 1e-9)
		}
	}
}

func TestABucketIncludesItsUpperBound(t *testing.T) {
	for index := -100; index <= 100; index++ {
		exponent := math.Floor(float64(index) / bucketsPerPowerOfTwo)
		fraction := float64(index)/bucketsPerPowerOfTwo - exponent
		bound := math.Ldexp(math.Exp2(fraction), int(exponent))

		testkit.Equal(t, fmt.Sprint("just below ", bound), bucket.Index(math.Nextafter(bound, 0)), index)
		testkit.Equal(t, fmt.Sprint("at ", bound), bucket.Index(bound), index)
		testkit.Equal(t, fmt.Sprint("just above ", bound), bucket.Index(math.Nextafter(bound, math.Inf(1))), index+1)
	}
}

func TestQuantileOfADifference(t *testing.T) {
	var h Histogram
	for range 1000 {
		h.Observe(100)
	}
	before := h.Proto(nil)
	for i := range 100 {
		h.Observe(float64(i + 1))
	}

	counts := countsOf(h.Proto(nil))
	counts.Subtract(before)
	testkit.Near(t, "median", counts.Quantile(0.5), 50, 0.05)
}
