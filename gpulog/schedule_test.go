package gpulog_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const interval = 100 * time.Millisecond

func TestDrainComesSoonerWhenARingFills(t *testing.T) {
	for name, c := range map[string]struct {
		last time.Duration
		fill float64
		want time.Duration
	}{
		"empty":         {last: interval, fill: 0, want: interval},
		"half full":     {last: interval, fill: 0.5, want: interval * 2 / 5},
		"full":          {last: interval, fill: 1, want: 200 * time.Microsecond},
		"after a burst": {last: time.Millisecond, fill: 0, want: 1500 * time.Microsecond},
	} {
		testkit.Equal(t, name, gpulog.NextWait(c.last, c.last, interval, c.fill), c.want)
	}
}

func TestAnIdleExporterWakesHalfAsOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pacer := gpulog.NewPacer(interval)
		waitAfter := func(sleep time.Duration, fill float64) time.Duration {
			time.Sleep(sleep)
			return pacer.Drained(fill)
		}

		testkit.Equal(t, "idle for a second", waitAfter(time.Second, 0), interval)
		testkit.Equal(t, "for longer", waitAfter(interval, 0), 3*interval/2)
		testkit.Equal(t, "and longer", waitAfter(interval, 0), 2*interval)
		testkit.Equal(t, "and at most", waitAfter(time.Hour, 0), 2*interval)
		testkit.Equal(t, "after a record", waitAfter(2*interval, 0.001), interval)
	})
}

func TestAProducerWakesTheDrain(t *testing.T) {
	f := newTestFolder(t)
	stop := f.run(t, time.Hour)
	defer stop()

	w := f.newWriter(t, 64<<10)
	testkit.Eventually(t, "several rings of records", func() bool {
		w.Write(kernels(0, 50))
		f.got.Lock()
		defer f.got.Unlock()
		return len(f.got.Work) > 2000
	})
}
