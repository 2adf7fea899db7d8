package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/facts"
	"github.com/gpuexporter/gpu-exporter/internal/outfile"
)

// Files are the outputs of a job that nothing scrapes. An empty path leaves one out.
type Files struct {
	RecordPath    string
	MaxRecordSize int64 // past which the recording keeps only totals; 0 for no cap
	SummaryPath   string
	ReportPath    string

	open *openFiles // shared with the copy that a pipeline has
}

// openFiles has nil for a file that is not to be written.
type openFiles struct {
	record    *outfile.File
	recording *recording // has taken over record, once there is a pipeline
	summary   *outfile.File
	report    *outfile.File
	origin    origin // of the records in the summary
}

// Open checks that the files can be written, so that a bad name is known before the job has run. It changes none.
// After an error, those that passed are still written.
func (f *Files) Open() error {
	f.open = &openFiles{}
	own := gpulog.NewProcess(facts.Own())
	var errs []error
	var sameErr error
	flags := map[*outfile.File]string{}
	open := func(flag, pattern string, access outfile.Access) *outfile.File {
		if pattern == "" {
			return nil
		}
		file, err := outfile.Open(pattern, own, access)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", flag, err))
			return nil
		}
		for other, otherFlag := range flags {
			if other.Same(file) {
				sameErr = cmp.Or(sameErr, fmt.Errorf("%s and %s name the same file", otherFlag, flag))
			}
		}
		flags[file] = flag
		return file
	}

	f.open.record = open("--record", f.RecordPath, outfile.Private)
	f.open.summary = open("--summary", f.SummaryPath, outfile.Public)
	f.open.report = open("--report", f.ReportPath, outfile.Public)
	if sameErr != nil {
		f.Discard()
		return sameErr
	}
	return errors.Join(errs...)
}

// present returns the files that are to be written.
func present(files ...*outfile.File) []*outfile.File {
	return slices.DeleteFunc(files, func(file *outfile.File) bool { return file == nil })
}

// start claims the files' names, and begins the recording.
func (f *Files) start(log *slog.Logger) *openFiles {
	o := f.open
	if o == nil {
		return &openFiles{}
	}
	if o.record != nil {
		claim(o.record, log)
		o.recording = newRecording(o.record, f.MaxRecordSize, log)
	}
	for _, file := range present(o.summary, o.report) {
		claim(file, log)
	}
	return o
}

func claim(file *outfile.File, log *slog.Logger) {
	wanted := file.Name()
	file.Claim()
	if file.Name() != wanted {
		log.Warn("Another rank or process has the file's name, so it was changed; {rank} in the name avoids that",
			"wanted", wanted, "file", file.Name())
	}
}

// Consume implements gpulog.Sink.
func (o *openFiles) Consume(b *gpulog.Batch) {
	if o.recording != nil {
		o.recording.Consume(b)
	}
	if o.summary != nil {
		o.origin.Consume(b)
	}
}

// Discard gives up the files of a job that could not be started: earlier files stay as they are, and no new one is
// left. No source may have started. A pipeline that has the files may be closed afterwards.
func (f *Files) Discard() {
	o := f.open
	if o == nil {
		return
	}
	if o.recording != nil {
		o.recording.discard()
	} else if o.record != nil {
		o.record.Discard()
	}
	for _, file := range present(o.summary, o.report) {
		file.Discard()
	}
	*o = openFiles{}
}

// firstSaveAfter is how long a summary or a report waits for the other outputs before it is written without their last
// counts.
const firstSaveAfter = 50 * time.Millisecond

// saveLast writes a file, unless that is nil, once the other outputs have ended, or gives up when ctx does. If they
// take a while, a plain file is written before that too, since a kill may follow a signal soon.
func saveLast(ctx context.Context, file *outfile.File, fill func(io.Writer) error, ended <-chan struct{}) error {
	if file == nil {
		return nil
	}
	write := func() error {
		var content bytes.Buffer
		err := fill(&content)
		return errors.Join(err, file.Replace(content.Bytes()))
	}

	saved := make(chan error, 1)
	go func() {
		select {
		case <-ended:
		case <-time.After(firstSaveAfter):
			if !file.IsStream() {
				_ = write() // the last one counts
			}
			<-ended
		}
		saved <- errors.Join(write(), file.Close())
	}()

	select {
	case err := <-saved:
		return err
	case <-ctx.Done():
		return file.Stalled()
	}
}
