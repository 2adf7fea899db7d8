package pipeline

import (
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/facts"
)

// Files are the outputs of a job that nothing scrapes. An empty path leaves one out.
type Files struct {
	RecordPath    string
	MaxRecordSize int64 // past which the recording keeps only totals; 0 for no cap
	SummaryPath   string

	recording *outputFile
	recorder  *gpulog.Recorder
	summary   *outputFile
}

// Open creates the files, so that a bad name is known before the job has run.
// After an error, those that it did create are still written.
func (f *Files) Open() error {
	if f.RecordPath != "" && f.RecordPath == f.SummaryPath {
		return errors.New("--record and --summary name the same file")
	}
	own := gpulog.NewProcess(facts.Own())

	var err error
	if f.RecordPath != "" {
		f.recording, err = createFile(expandName(f.RecordPath, own))
		if err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		f.recorder = gpulog.NewRecorder(f.recording, f.MaxRecordSize)
	}
	if f.SummaryPath != "" {
		f.summary, err = createFile(expandName(f.SummaryPath, own))
		if err != nil {
			return fmt.Errorf("--summary: %w", err)
		}
	}
	return nil
}

func (f *Files) record(b *gpulog.Batch) {
	if f.recorder != nil {
		f.recorder.Consume(b)
	}
}

func (f *Files) close(g prometheus.Gatherer) error {
	var errs []error
	if f.recorder != nil {
		errs = append(errs, f.recorder.Close(), f.recording.Close())
	}
	if f.summary != nil {
		errs = append(errs, writeSummary(f.summary, jobFamilies(g)), f.summary.Close())
	}
	return errors.Join(errs...)
}

// Discard gives up the files of a job that could not be started: earlier files stay as they are, and no new one is
// left. The sources must have stopped. A pipeline that has the files may be closed afterwards.
func (f *Files) Discard() {
	for _, file := range []*outputFile{f.recording, f.summary} {
		if file != nil {
			file.discard()
		}
	}
}
