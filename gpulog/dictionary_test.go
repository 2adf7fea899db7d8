package gpulog_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// liveFolder is a folder with writers that are still running.
type liveFolder struct {
	*gpulog.Folder
	t       *testing.T
	dir     string
	writers []*gpulog.Writer
}

func newLiveFolder(t *testing.T) *liveFolder {
	dir := testkit.MemoryDir(t)
	return &liveFolder{Folder: testkit.Must(gpulog.OpenFolder(dir, nil))(t), t: t, dir: dir}
}

func (f *liveFolder) newWriter() *gpulog.Writer {
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: f.dir}))(f.t)
	f.writers = append(f.writers, w)
	return w
}

// kernelNames drains the folder, and returns how often each name came.
func (f *liveFolder) kernelNames() map[string]int {
	names := map[string]int{}
	f.Drain(gpulog.SinkFunc(func(b *gpulog.Batch) {
		for i := range b.Work {
			names[b.Process.Name(b.Work[i].Name)]++
		}
	}))
	return names
}

// end checks that nothing is held once the processes have ended.
func (f *liveFolder) end(watch *testkit.MemoryWatch, sink gpulog.Sink) {
	for _, w := range f.writers {
		testkit.Check(f.t, w.Close())
	}
	f.Drain(sink)
	testkit.Check(f.t, f.Close())
	testkit.Equal(f.t, "held at the end", watch.Held(), 0)
}

func launchNamed(w *gpulog.Writer, name string) {
	w.Write(&gpulog.Batch{Work: []gpulog.Work{{Name: w.Name(name), Count: 1}}})
}

func TestRanksShareTheirNames(t *testing.T) {
	const (
		ranks = 8
		names = 1000
	)
	watch := testkit.WatchMemory(t, 2<<20) // the names of one rank fit
	f := newLiveFolder(t)
	for range ranks {
		w := f.newWriter()
		for i := range names {
			launchNamed(w, fmt.Sprintf("kernel_%0300d", i))
		}
	}

	got := f.kernelNames()
	testkit.Equal(t, "names", len(got), names)
	testkit.Equal(t, "unnamed", got[gpulog.Other], 0)
	f.end(watch, gpulog.Sinks{})
}

func TestFloodsOfNamesLeaveRoomForKernelsAndForNewProcesses(t *testing.T) {
	watch := testkit.WatchMemory(t, 1<<20)
	f := newLiveFolder(t)
	first := f.newWriter()
	flood := func(format string) {
		for i := range 2000 {
			first.Name(fmt.Sprintf(format, i))
		}
	}

	flood("request %0200d")
	launchNamed(first, "gemm")
	testkit.Equal(t, "after regions' names", f.kernelNames(), map[string]int{"gemm": 1})

	flood("trial_%0200d")
	launchNamed(first, strings.Repeat("late", 100))
	testkit.Equal(t, "after kernels' names", f.kernelNames(), map[string]int{gpulog.Other: 1})
	testkit.Equal(t, "names were shed", watch.Shed(quota.Names) > 0, true)

	launchNamed(f.newWriter(), "saxpy")
	testkit.Equal(t, "in a new process", f.kernelNames(), map[string]int{"saxpy": 1})
	f.end(watch, gpulog.Sinks{})
}

func TestSitesWithNoMemoryStillCountLiveAndInARecording(t *testing.T) {
	const sites = 400 // of each kind
	watch := testkit.WatchMemory(t, 400<<10)
	f := newLiveFolder(t)
	w := f.newWriter()
	for i := range uint64(2 * sites) {
		site := &gpulog.Site{ID: i + 1, Format: fmt.Sprintf("%0500d", i), Level: gpulog.Error}
		if i%2 == 1 {
			site.Kind = gpulog.Counter
			site.Fields = []gpulog.Field{{Type: gpulog.Float64, Count: 1}}
		}
		log := gpulog.Log{Site: site, Origin: gpulog.Origin{Mask: 1, Words: 1}, Data: []uint64{math.Float64bits(3)}}
		w.Write(&gpulog.Batch{Logs: []gpulog.Log{log}})
	}

	var live, played testkit.Records
	var recording bytes.Buffer
	recorder := gpulog.NewRecorder(&recording, 0)
	f.end(watch, gpulog.Sinks{&live, recorder})
	testkit.Check(t, recorder.Close())
	testkit.Equal(t, "sites were shed", watch.Shed(quota.Names) > 0, true)

	quota.SetPool(0)
	testkit.Check(t, gpulog.Read(&recording, &played))
	for _, records := range []*testkit.Records{&live, &played} {
		sums := map[gpulog.SiteKind]float64{}
		for i := range records.Logs {
			log := &records.Logs[i]
			if log.Site.Kind == gpulog.Counter {
				sums[gpulog.Counter] += log.Tally().Value
			} else if log.Site.Level == gpulog.Error {
				sums[gpulog.Line]++
			}
		}
		testkit.Equal(t, "sums", sums, map[gpulog.SiteKind]float64{gpulog.Line: sites, gpulog.Counter: 3 * sites})
	}
}

func TestErrorsCountWhileDetailHoldsTheWholePool(t *testing.T) {
	const (
		pool  = 400 << 10
		fit   = 2000
		flood = 4000
	)
	watch := testkit.WatchMemory(t, pool)
	detail := quota.Account{Use: quota.Lineage}
	detail.Force(2 * pool)
	processes := quota.Account{Use: quota.Processes}
	processes.Force(pool / 10) // past what they may always hold

	f := newLiveFolder(t)
	w := f.newWriter()
	var id uint64
	logAtNewSites := func(n int) *testkit.Records {
		for range n {
			id++
			site := &gpulog.Site{ID: id, Format: "failed", Level: gpulog.Error}
			w.Write(&gpulog.Batch{Logs: []gpulog.Log{{Site: site, Origin: gpulog.Origin{Mask: 1}}}})
		}
		records := &testkit.Records{}
		f.Drain(records)
		return records
	}
	testkit.Equal(t, "errors", len(logAtNewSites(fit).Logs), fit)

	past := logAtNewSites(flood)
	lost := map[gpulog.Reason]int{}
	for _, loss := range past.Losses {
		lost[loss.Reason] += int(loss.Records)
	}
	testkit.Equal(t, "past the reserve", lost, map[gpulog.Reason]int{gpulog.UnknownSite: flood - len(past.Logs)})

	detail.Close()
	processes.Close()
	f.end(watch, gpulog.Sinks{})
}
