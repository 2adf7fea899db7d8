package pipeline

import (
	"log/slog"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// incidents is the output that logs stalls, crashes, hangs and stragglers as they happen. It goes by the batches' own
// clock, so a recording gives the lines that the live run did.
type incidents struct {
	log   *incidentLog
	jobs  map[jobKey]*liveJob          // those with ranks, while any of their processes runs
	jobOf map[*gpulog.Process]*liveJob // likewise

	inBatch bool // the batch in hand has shown a crash, or a stall's report or end
}

// jobKey is printable.
type jobKey struct{ id, workload string }

func jobKeyOf(p *gpulog.Process) jobKey {
	return jobKey{id: text.Label(p.Job()), workload: text.Label(p.Workload())}
}

func newIncidents(log *slog.Logger) *incidents {
	return &incidents{log: newIncidentLog(log), jobs: map[jobKey]*liveJob{}, jobOf: map[*gpulog.Process]*liveJob{}}
}

func (in *incidents) output() gpulog.Sink {
	return analysis.NewOutput(analysis.Options{}, analysis.NeedBusy, in.read)
}

func (in *incidents) read(b *gpulog.Batch, found *analysis.Findings) {
	flight := &found.Flight
	in.inBatch = flight.Ended != nil || flight.Reported != nil || found.Crashes.New != nil
	if recovered := found.Recovered(); recovered != nil {
		e := stallEvent(verdict.Recovered, b.Process, recovered)
		e.rank.Ended = verdict.StallOf(recovered)
		in.log.add(e)
	}
	if flight.Reported != nil {
		e := stallEvent(verdict.Stalled, b.Process, flight.Reported)
		e.rank.Stall = verdict.StallOf(flight.Reported)
		e.rank.HostLine = flight.Place.Line
		in.log.add(e)
	}
	if found.Crashes.New != nil {
		in.log.add(crashEvent(b.Process, found.Crashes.New))
	}
	in.compareRanks(b, found)
}

func (in *incidents) compareRanks(b *gpulog.Batch, found *analysis.Findings) {
	job := in.jobOf[b.Process]
	if job == nil {
		if found.Flight.Progress.LastLaunch == 0 || b.Process.Rank() == "" {
			return
		}
		job = in.join(b.Process)
	}

	for _, v := range job.add(b, found) {
		in.log.add(event{story: story{kind: v.Kind, job: job.key, detail: v.Text}, at: found.Now, named: v.Ranks})
	}
	if b.Exit != gpulog.Running {
		delete(in.jobOf, b.Process)
		if job.hasEnded() {
			delete(in.jobs, job.key)
		}
	}
}

func (in *incidents) join(p *gpulog.Process) *liveJob {
	key := jobKeyOf(p)
	if in.jobs[key] == nil {
		in.jobs[key] = newLiveJob(key)
	}
	in.jobOf[p] = in.jobs[key]
	return in.jobs[key]
}

func processEvent(kind verdict.Kind, p *gpulog.Process, at int64) event {
	rank := &verdict.Rank{Name: text.Label(p.Rank())}
	return event{
		story:   story{kind: kind, job: jobKeyOf(p), hasRank: rank.Name != ""},
		at:      at,
		rank:    rank,
		details: []any{"pid", text.Label(p.Facts["pid"])},
	}
}

func stallEvent(kind verdict.Kind, p *gpulog.Process, stall *hang.Stall) event {
	suspects := text.Printable(stall.Suspects())
	e := processEvent(kind, p, stall.Until)
	e.detail = string(stall.HeldUp) + " " + suspects + " " + stall.Line()
	e.details = append(e.details,
		"device", analysis.DeviceLabel(p, stall.Streams[0].Device),
		"since", time.Unix(0, stall.Since).UTC(),
		"suspects", suspects)
	e.addLine(stall.Line())
	return e
}

func crashEvent(p *gpulog.Process, c *crash.Crash) event {
	e := processEvent(verdict.Crashed, p, c.Time)
	e.rank.Crash = verdict.CrashOf(c)
	e.detail = e.rank.Crash.Story()
	e.isError = c.Cause != crash.Killed
	if c.Cause != crash.Killed {
		e.details = append(e.details, "device", analysis.DeviceLabel(p, c.Device))
	}
	e.details = append(e.details, "cause", string(c.Cause))
	e.addLine(e.rank.Crash.Line)
	return e
}

func (e *event) addLine(line string) {
	if line != "" {
		e.details = append(e.details, "line", line)
	}
}
