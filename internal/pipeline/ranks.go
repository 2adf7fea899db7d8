package pipeline

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/output/flame"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/pprof"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/parallel"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// ReadRun returns the totals of each rank in some files, summaries included.
// With an error, it still returns what was whole.
func ReadRun(paths []string, o exporter.Options) (report.Run, error) {
	all, err := readRunFiles(paths, runOptions{Options: o})
	run, _ := mergeFiles(all)
	return run, err
}

// runOptions say what to take from a run's files beside the totals.
type runOptions struct {
	exporter.Options
	devices    *device.Overall // takes the readings of all files; may be nil
	withStacks bool
}

func readRunFiles(paths []string, o runOptions) ([]*runFile, error) {
	o.Expiry = -1
	reader := &files.Reader{}
	defer showProgress(reader, writesAtTheEnd)()

	all := make([]*runFile, len(paths))
	labels := totals.LabelSets{}
	keep := func(i int, file *runFile) {
		for _, part := range file.parts {
			labels.Share(part)
		}
		all[i] = file
	}

	if len(paths) > 1 {
		read := func(path string) *runFile { return readBesideOthers(&files.Reader{Progress: reader.Progress}, path, o) }
		for i, file := range parallel.Map(paths, read) {
			if file != nil {
				keep(i, file)
			}
		}
	}
	var errs []error
	for i, path := range paths {
		if all[i] == nil {
			keep(i, readRunFile(reader, path, o))
		}
		errs = append(errs, all[i].err)
	}
	return all, errors.Join(errs...)
}

// readBesideOthers returns nil for a file that must be read alone, and in its turn: a pipe, which can be read only
// once; one of QUDA's, which may repeat those before it; and one with a fault, since the limit on a file's memory
// cannot tell it from that of the others.
func readBesideOthers(reader *files.Reader, path string, o runOptions) *runFile {
	info, err := os.Stat(path)
	if path == "-" || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file := readRunFile(reader, path, o)
	if file.err != nil || file.isQUDAs {
		return nil
	}
	return file
}

// runFile is what one file holds of a run.
type runFile struct {
	name      string // printable
	info      os.FileInfo
	summaryID string // "" unless it is a summary that has one
	origin    origin
	parts     map[string]totals.Totals // as in report.Run
	jobs      map[string]totals.Totals // likewise
	stacks    flame.Times
	gist      gist
	isQUDAs   bool
	err       error
}

func readRunFile(reader *files.Reader, path string, o runOptions) *runFile {
	f := &runFile{name: text.Printable(path), parts: map[string]totals.Totals{}, jobs: map[string]totals.Totals{}}
	f.info, _ = os.Stat(path) // the reader reports what is wrong with the path
	reader.Summary = f.readSummary

	ranks := newRankSplitter(o.Options)
	sinks := gpulog.Sinks{&f.origin, ranks, gpulog.SinkFunc(f.noteQUDA)}
	if o.devices != nil {
		sinks = append(sinks, o.devices)
	}
	if o.withStacks {
		profile := pprof.New()
		defer profile.Close()
		defer func() { f.stacks.Add(profile.Flame()) }()
		ranks.shared = []gpulog.Sink{profile}
	}
	f.err = reader.Read(path, sinks)

	parts := groups{}
	jobs := groups{}
	for _, rank := range ranks.inOrder {
		t := rank.totals()
		parts.add(phrase.RankName(rank.name), t)
		jobs.add(rank.job, t)
	}
	maps.Copy(f.parts, parts.merged())
	maps.Copy(f.jobs, jobs.merged())
	if len(f.parts) == 0 && f.err == nil { // no process logged, which is a result too
		f.parts[phrase.NoRank] = totals.Totals{}
	}

	f.gist = gistOf(totals.Merge(slices.Collect(maps.Values(f.parts))...))
	return f
}

func (f *runFile) noteQUDA(b *gpulog.Batch) {
	f.isQUDAs = f.isQUDAs || len(b.Work) > 0 && b.Work[0].Kind.FromQUDA()
}

// readSummary names the summary's part by its rank if it has just one, and else by the file.
func (f *runFile) readSummary(_ string, in io.Reader) error {
	part, source, err := readSummary(in)
	f.summaryID = source.ID
	f.origin = source.origin
	f.stacks.Notes = []string{"Summary files have no stacks: give the recordings."}

	ranks := busyRanks(part)
	for _, rank := range source.Ranks {
		if label := text.Label(rank); !slices.Contains(ranks, label) {
			ranks = append(ranks, label)
		}
	}

	name := f.name
	if len(ranks) == 1 && ranks[0] != "" {
		name = phrase.RankName(ranks[0])
	}
	f.parts[name] = part
	f.jobs[source.job()] = part
	return err
}

// busyRanks returns the ranks that had work on a device, in order. Processes without a rank count as "".
func busyRanks(t totals.Totals) []string {
	return slices.Sorted(maps.Keys(t.By("gpu_workload_busy_seconds_total", "rank")))
}
