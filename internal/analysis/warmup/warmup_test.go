package warmup

import (
	"fmt"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	start  = int64(1_800_000_000 * time.Second)
	second = int64(time.Second)
)

// secondOf returns the batch of one second, with launches of some kernels in turn.
func secondOf(number int64, launches, kernels int) *gpulog.Batch {
	from := start + number*second
	b := &gpulog.Batch{Elapsed: []gpulog.Elapsed{{End: from + second, Nanoseconds: second}}}
	for i := range launches {
		at := from + int64(i)*second/int64(launches)
		b.Work = append(b.Work, gpulog.Work{Start: at, End: at + 1, Count: 1, Name: uint32(i % kernels)})
	}
	return b
}

func TestAWarmUpIsRoundedUpByLittleHoweverLateItIsKnown(t *testing.T) {
	const warmUpSeconds = 100
	for _, delay := range []int64{2, 60, 3600} {
		var m Meter
		for number := range warmUpSeconds + delay {
			m.Add(secondOf(number, 100, 1), nil, start+number*second, Rhythm{})
		}
		testkit.Equal(t, "periods", len(m.ledger.periods), mostPeriods)
		m.Add(&gpulog.Batch{}, nil, 0, Rhythm{Began: start + warmUpSeconds*second})

		over := float64(m.Gain().Work[Work{}].Launches)/100 - warmUpSeconds
		if over < 0 || over > float64(delay)/2 {
			t.Errorf("a warm-up that was known %d s later has %.2f s too much", delay, over)
		}
		testkit.Equal(t, "length", m.Gain().Length, warmUpSeconds*time.Second)
		m.Add(&gpulog.Batch{}, nil, start+(warmUpSeconds+121)*second, Rhythm{Began: start + warmUpSeconds*second})
		testkit.Equal(t, "memory", m.ledger.memory.Bytes(), 0)
	}
}

func TestStretchesCountWheneverTheySettle(t *testing.T) {
	stretch := func(number int64) idle.Stretch {
		parts := []idle.Part{{Nanoseconds: 7, Calls: 1}}
		return idle.Stretch{End: start + (number+1)*second, Nanoseconds: second, Parts: parts}
	}
	var m Meter
	m.Add(secondOf(0, 10, 1), nil, start, Rhythm{})
	m.Add(secondOf(1, 10, 1), []idle.Stretch{stretch(0), stretch(1)}, start, Rhythm{})
	m.Add(secondOf(2, 10, 1), nil, start, Rhythm{Began: start + 3*second})
	both := idle.Stretch{End: start + 3*second, Nanoseconds: 2 * second, Parts: []idle.Part{{Nanoseconds: 14, Calls: 2}}}
	testkit.Equal(t, "early ones", m.Gain().Stretches, []idle.Stretch{both})

	m.Add(secondOf(3, 10, 1), []idle.Stretch{stretch(2), stretch(3)}, start, Rhythm{Began: start + 3*second})
	testkit.Equal(t, "late ones", m.Gain(), Gain{Stretches: []idle.Stretch{stretch(2)}})
}

func TestSlowFirstStepsAreWarmUp(t *testing.T) {
	// The rhythm begins after one second. Each second has 100 launches, and so many steps.
	for name, c := range map[string]struct {
		steps   []uint64
		changed bool
		seconds int64
	}{
		"a library tunes itself":  {steps: []uint64{20, 20, 20, 50, 80, 80, 80, 80, 80, 80}, seconds: 6},
		"a little faster":         {steps: []uint64{60, 60, 60, 60, 80, 80, 80, 80, 80, 80}, seconds: 1},
		"slower":                  {steps: []uint64{80, 80, 80, 80, 20, 20, 20, 20, 20, 20}, seconds: 1},
		"an evaluation is faster": {steps: []uint64{20, 20, 20, 80, 80, 80, 80, 80, 80, 80}, changed: true, seconds: 1},
	} {
		var m Meter
		m.Add(secondOf(0, 100, 1), nil, start+second, Rhythm{})
		var length time.Duration
		var launches uint64
		var stepTime int64
		for i, count := range c.steps {
			number := int64(i) + 1
			steps := gpulog.Steps{Count: count, Nanoseconds: second}
			rhythm := Rhythm{Began: start + second, Gain: steps, Changed: c.changed && i > 3}
			m.Add(secondOf(number, 100, 1), nil, start+(number+1)*second, rhythm)
			length = max(length, m.Gain().Length)
			launches += m.Gain().Work[Work{}].Launches
			stepTime += m.Gain().Steps.Nanoseconds
		}
		m.Close()
		testkit.Equal(t, name+": length", length, time.Duration(c.seconds*second))
		testkit.Equal(t, name+": steps", stepTime, (c.seconds-1)*second)
		testkit.Near(t, name+": launches", float64(launches), float64(100*c.seconds), 0.1)
	}
}

func TestShortOfMemoryThereIsNoWarmUp(t *testing.T) {
	watch := testkit.WatchMemory(t, 1<<20)
	var m Meter
	for number := range int64(3) {
		m.Add(secondOf(number, 60000, 30000), nil, start, Rhythm{})
	}
	m.Add(&gpulog.Batch{}, nil, start, Rhythm{Began: start + second})
	testkit.Equal(t, "gain", m.Gain(), Gain{})
	testkit.Equal(t, "shed", watch.Shed(quota.Lineage), 1)
}

// BenchmarkLedger gives the cost of a record while a process has no rhythm.
func BenchmarkLedger(b *testing.B) {
	const launches = 100000
	for _, kernels := range []int{100, 10000} {
		b.Run(fmt.Sprint(kernels, " kernels"), func(b *testing.B) {
			var m Meter
			defer m.Close()
			batch := secondOf(0, launches, kernels)
			for b.Loop() {
				m.Add(batch, nil, start, Rhythm{})
				b.StopTimer()
				for i := range batch.Work {
					batch.Work[i].Start += second
					batch.Work[i].End += second
				}
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/launches, "ns/record")
		})
	}
}
