package exporter

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/codes"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// workload is all the processes with one name. Its rows of errors and drops exist from zero, and last as long as it.
type workload struct {
	name    string // its label
	running int    // processes
	totals  *row
	dropped [codes.Reasons]*row

	fedAt    uint64    // its last batch, by Exporter.tick
	hasNews  bool      // a batch has come since the last scrape
	activeAt time.Time // the last scrape that found it running or with news; zero if none has shown it
}

func (e *Exporter) noteNews(w *workload) {
	w.fedAt = e.tick()
	w.hasNews = true
}

func (e *Exporter) hasEnded(name string) bool { return e.workloads[name].running == 0 }

// workload returns the workload with a name. As many can run as kernels have series, and the rest share one.
func (e *Exporter) workload(name string) *workload {
	name = text.Label(name)
	if e.workloads[name] == nil && !e.makeRoomForWorkload() {
		quota.Shed(quota.Series, 1)
		name = gpulog.Other
	}
	return e.workloadLabelled(name)
}

func (e *Exporter) workloadLabelled(name string) *workload {
	if w := e.workloads[name]; w != nil {
		return w
	}

	w := &workload{name: name, totals: e.tables[catalog.Totals].row(0, []string{name})}
	for reason := range codes.Reasons {
		w.dropped[reason] = e.tables[catalog.Dropped].row(0, []string{name, reason.String()})
	}
	e.tables[catalog.LogNonFinite].row(0, []string{name, gpulog.Other})
	e.workloads[name] = w
	return w
}

// makeRoomForWorkload reports whether another can run. Those that have ended have places of their own, as many again,
// and the oldest give them up.
func (e *Exporter) makeRoomForWorkload() bool {
	places := e.options.MaxKernels
	if len(e.workloads) < places {
		return true
	}

	var running int
	var ended []*workload
	for _, w := range e.workloads {
		if w.running > 0 {
			running++
		} else {
			ended = append(ended, w)
		}
	}

	surplus := len(ended) - places
	ended = slices.DeleteFunc(ended, (*workload).mustStay)
	if surplus > 0 {
		slices.SortFunc(ended, func(a, b *workload) int { return cmp.Compare(a.fedAt, b.fedAt) })
		for _, oldest := range ended[:min(surplus, len(ended))] {
			e.dropWorkload(oldest)
		}
	}
	return running < places
}

// mustStay reports a workload whose news could go nowhere else: scrapers have a part of its counts already.
func (w *workload) mustStay() bool {
	return w.name == gpulog.Other || (w.hasNews && !w.activeAt.IsZero())
}

// expireWorkloads drops those that had ended when the scrapes of an expiry ago showed them.
func (e *Exporter) expireWorkloads(now time.Time) {
	for _, w := range e.workloads {
		switch {
		case w.running > 0 || w.hasNews:
			w.activeAt = now
			w.hasNews = false
		case now.Sub(w.activeAt) > e.options.Expiry:
			e.dropWorkload(w)
		}
	}
}

// dropWorkload removes all rows of a workload that has ended. If no scrape has shown it, "other" gets its counts.
func (e *Exporter) dropWorkload(w *workload) {
	delete(e.workloads, w.name)
	if w.hasNews {
		e.noteNews(e.workloadLabelled(gpulog.Other))
	}

	for _, t := range e.tables {
		for _, r := range t.removeWorkload(w.name) {
			if w.hasNews && t.HasSums() {
				t.addToOtherWorkload(r)
			} else if r.state != other {
				t.history.add(r)
			}
		}
	}
}

// removeWorkload takes out a workload's rows, and returns copies of them.
func (t *table) removeWorkload(name string) (copies []*row) {
	for _, rows := range [][]*row{t.shown, t.candidates} {
		for _, r := range rows {
			if r.labels[0] == name {
				copies = append(copies, new(*r))
				t.remove(r)
			}
		}
	}
	t.sweep()
	return copies
}

func (t *table) addToOtherWorkload(r *row) {
	labels := withOtherWorkload(r.labels)
	if r.state == other { // the history has these values already, so they are only to be shown
		t.addToOther(r, labels)
		return
	}
	t.row(r.weight, labels).addSums(r, t.Columns)
}

func (w *workload) addLosses(losses []gpulog.Loss) {
	for _, loss := range losses {
		reason := min(loss.Reason, codes.Reasons-1) // a later version may have more reasons
		w.dropped[reason].add(catalog.Value, float64(loss.Records))
		w.totals.add(catalog.TotalLostBytes, float64(loss.Bytes))
	}
}
