package bench

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// timeItems runs a step that handles so many items again and again, and reports the time for one item.
func timeItems(b *testing.B, items int, step func()) {
	timePreparedItems(b, items, func() {}, step)
}

// timePreparedItems is timeItems with a preparation before each step, which is not timed.
func timePreparedItems(b *testing.B, items int, prepare, step func()) {
	var spent time.Duration
	for b.Loop() {
		prepare()
		spent += timeOf(step)
	}
	reportPerItem(b, spent, items, "ns/item")
}

func timeOf(step func()) time.Duration {
	began := time.Now()
	step()
	return time.Since(began)
}

// reportPerItem takes the time spent in all of a benchmark's iterations, and the items in one.
func reportPerItem(b *testing.B, spent time.Duration, items int, unit string) {
	hideTimePerOp(b)
	b.ReportMetric(float64(spent)/float64(b.N*items), unit)
}

// hideTimePerOp is for a benchmark whose iterations hold more than what it measures.
func hideTimePerOp(b *testing.B) {
	b.ReportMetric(0, "ns/op")
}
