package pipeline

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/outfile"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

var (
	recordingUp = metric.New(metric.Gauge, "gpu_exporter_recording_up",
		"Whether the recording's destination takes what it is given: 0 while it is stalled, and once it has failed.")
	recordingSkipped = metric.New(metric.Counter, "gpu_exporter_recording_skipped_total",
		"Records that the recording keeps only as sums, past its cap or while its destination is stalled, "+
			"or not at all, because writing failed.", "reason")
)

// RecordingFamilies lists the metrics of writing and reading recordings.
func RecordingFamilies() []*metric.Family {
	return []*metric.Family{recordingUp, recordingSkipped, summedTotal}
}

const (
	// saveSumsEvery bounds what a kill costs past the cap.
	saveSumsEvery = 2 * time.Second
	// A stream cannot be rewritten, so its sums add up. Past this share of the cap, they come ever less often.
	streamSumsShare = 16

	// complaintsAtFirst is how many messages a destination that stalls on and off gets, before one a minute.
	complaintsAtFirst = 6
)

// recording is the live output of --record. It never waits for its destination, and keeps sums while that is behind.
type recording struct {
	log        *slog.Logger
	complaints *rate.Limiter
	warnings   sync.WaitGroup // of those that warn has begun
	spool      *outfile.Spool
	isStream   bool
	maxBytes   int64
	stalled    atomic.Bool
	busy       []gpulog.Busy  // of the batch in hand
	steps      []gpulog.Steps // likewise
	now        int64          // the latest time that its process has shown

	mu       sync.Mutex
	recorder *gpulog.Recorder // nil once it has ended
	encoded  bytes.Buffer     // what the recorder wrote, on its way to the spool
	timer    *time.Timer      // calls tick
	interval time.Duration    // of the timer
	endErr   error            // the recorder's

	delays      map[*gpulog.Process]*idle.Delay // of those that run, while sums are kept
	capped      bool
	behind      bool   // the spool has been full, and not yet empty again
	changed     bool   // the sums have, since they were saved
	unsaved     uint64 // records that they have gained since then
	streamBytes int64  // of sums past the cap
	skipped     struct{ capped, stalled, failed uint64 }
}

func newRecording(file *outfile.File, maxBytes int64, log *slog.Logger) *recording {
	r := &recording{
		log:        log.With("file", file.Name()),
		complaints: rate.NewLimiter(rate.Every(time.Minute), complaintsAtFirst),
		isStream:   file.IsStream(),
		maxBytes:   maxBytes,
		interval:   saveSumsEvery,
		delays:     map[*gpulog.Process]*idle.Delay{},
	}
	r.mu.Lock()
	defer r.mu.Unlock()

	r.spool = outfile.NewSpool(file, r.report)
	r.recorder = gpulog.NewRecorder(&r.encoded, maxBytes)
	r.timer = time.AfterFunc(r.interval, r.tick)
	return r
}

// report takes the spool's news of its destination.
func (r *recording) report(err error) {
	stalled := errors.Is(err, outfile.ErrStalled)
	r.stalled.Store(stalled)
	switch {
	case err != nil && !stalled:
		r.log.Error("The recording has failed, and keeps nothing from here on", "cause", err)
	case !r.complaints.Allow():
	case stalled:
		r.log.Warn("The recording's destination is stalled; records wait in memory")
	default:
		r.log.Info("The recording's destination takes records again")
	}
}

// warn logs without holding up the drain: a job's log often lies on the same file system as its recording.
func (r *recording) warn(message string, args ...any) {
	r.warnings.Go(func() { r.log.Warn(message, args...) })
}

// busyReader returns an output that notes each batch's busy time and steps, which sums cannot tell.
func (r *recording) busyReader() gpulog.Sink {
	return analysis.NewOutput(analysis.Options{}, analysis.NeedBusy, func(_ *gpulog.Batch, found *analysis.Findings) {
		r.now = found.Now
		r.busy = r.busy[:0]
		for _, gain := range slices.Concat(found.Busy.Gains(), found.Busy.AnyGains()) {
			r.busy = append(r.busy, gpulog.Busy{Nanoseconds: gain.Nanoseconds, Device: gain.Device, Class: uint8(gain.Class)})
		}
		r.steps = r.steps[:0]
		if gain := found.Steps.Gain(); gain != (gpulog.Steps{}) {
			r.steps = append(r.steps, gain)
		}
	})
}

// Consume implements gpulog.Sink, for a batch that busyReader has just seen.
func (r *recording) Consume(b *gpulog.Batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorder == nil {
		return
	}

	records, _ := countRecords(b)
	state := r.watchSpool()
	switch {
	case state.Failed:
		clear(r.delays)
		r.skipped.failed += records + r.takeUnsaved()
	case r.reachedCap():
		r.skipped.capped += records
		r.sum(b, records)
	case r.behind:
		r.skipped.stalled += records
		r.sum(b, records)
	default:
		r.sumDelayed()
		r.recorder.Consume(b) // it writes any sums first
		r.appendEncoded(records + r.takeUnsaved())
	}
}

// The methods from here to saveSums need r.mu.

// watchSpool returns the spool's state, and notes whether it is behind.
func (r *recording) watchSpool() outfile.State {
	state := r.spool.State()
	switch {
	case state.Empty:
		r.behind = false
	case state.Full && !r.behind && !r.capped:
		r.behind = true
		if r.complaints.Allow() {
			r.warn("The recording keeps only totals until its destination has caught up")
		}
	}
	return state
}

func (r *recording) reachedCap() bool {
	if !r.capped && r.recorder.Capped() {
		r.capped = true
		r.warn("The recording has reached --record.max-size, and keeps only totals from here on", "bytes", r.maxBytes)
		_ = r.recorder.Flush() // a buffer takes everything
		r.appendEncoded(0)
	}
	return r.capped
}

func (r *recording) sum(b *gpulog.Batch, records uint64) {
	if r.delays[b.Process] == nil {
		r.delays[b.Process] = &idle.Delay{}
	}
	due := *b
	r.delays[b.Process].Exchange(&due, r.now)
	if b.Exit != gpulog.Running {
		delete(r.delays, b.Process)
	}

	r.recorder.Sum(&due, r.busy, r.steps...)
	r.unsaved += records
	r.changed = r.changed || hasNews(b) || b.Exit != gpulog.Running || len(b.Memory) > 0
}

// sumDelayed adds the idle time that is held back, once no more sums are kept.
func (r *recording) sumDelayed() {
	for process, delay := range r.delays {
		r.recorder.Sum(delay.Flush(process), nil)
	}
	clear(r.delays)
}

// takeUnsaved returns the records that the sums have gained, for a caller that saves them.
func (r *recording) takeUnsaved() uint64 {
	records := r.unsaved
	r.unsaved = 0
	r.changed = false
	return records
}

func (r *recording) appendEncoded(records uint64) {
	r.spool.Append(r.encoded.Bytes(), records)

	const keptBytes = 1 << 20 // more than a batch takes
	if r.encoded.Cap() > keptBytes {
		r.encoded = bytes.Buffer{}
	}
	r.encoded.Reset()
}

// hasDrafts reports whether the file's end is rewritten each time that the sums are saved.
func (r *recording) hasDrafts() bool { return r.capped && !r.isStream }

func (r *recording) draftEncoded(records uint64) {
	r.spool.Draft(r.encoded.Bytes(), records)
	r.encoded = bytes.Buffer{}
}

func (r *recording) saveSums() {
	if r.hasDrafts() {
		r.recorder.DraftSums()
		r.draftEncoded(r.takeUnsaved())
		return
	}

	r.recorder.WriteSums()
	if r.capped {
		r.streamBytes += int64(r.encoded.Len())
	}
	if r.streamBytes > r.maxBytes/streamSumsShare {
		r.interval *= 2
	}
	r.appendEncoded(r.takeUnsaved())
}

func (r *recording) tick() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorder == nil {
		return
	}
	if state := r.watchSpool(); r.changed && state.Empty {
		r.saveSums()
	}
	r.timer.Reset(r.interval)
}

// end hands the spool the end of the recording, unless it has that already.
func (r *recording) end() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorder == nil {
		return r.endErr
	}
	r.timer.Stop()
	r.sumDelayed()
	r.endErr = r.recorder.Close()
	r.recorder = nil

	if r.hasDrafts() {
		r.draftEncoded(r.takeUnsaved())
	} else {
		r.appendEncoded(r.takeUnsaved())
	}
	return r.endErr
}

// await ends the recording, and waits until its destination has taken all, or has stalled, or stop is closed.
func (r *recording) await(stop <-chan struct{}) {
	_ = r.end() // close returns it
	notice := time.AfterFunc(time.Second, func() { r.log.Info("Waiting for the recording's destination to catch up") })
	defer notice.Stop()

	const lookEvery = 5 * time.Millisecond
	for {
		if state := r.spool.State(); state.Empty || state.Stuck >= FlushTime {
			return
		}
		select {
		case <-stop:
			return
		case <-time.After(lookEvery):
		}
	}
}

// close ends the recording, and waits for its destination until ctx ends.
func (r *recording) close(ctx context.Context) error {
	err := errors.Join(r.end(), r.spool.Close(ctx))
	select {
	case <-whenDone(&r.warnings):
	case <-ctx.Done():
	}
	return err
}

func (r *recording) discard() {
	ctx, cancel := context.WithTimeout(context.Background(), FlushTime)
	defer cancel()
	r.spool.Discard(ctx)
	_ = r.end()
}

func (r *recording) collector() prometheus.Collector {
	families := []*metric.Family{recordingUp, recordingSkipped}
	return metric.Func{Families: families, Read: func(ch chan<- prometheus.Metric) {
		r.mu.Lock()
		skipped := r.skipped
		r.mu.Unlock()

		state := r.spool.State()
		up := 1.0
		if state.Failed || r.stalled.Load() {
			up = 0
		}
		ch <- recordingUp.Sample(up)
		ch <- recordingSkipped.Sample(float64(skipped.capped), "cap")
		ch <- recordingSkipped.Sample(float64(skipped.stalled), "stalled")
		ch <- recordingSkipped.Sample(float64(skipped.failed+state.Lost), "failed")
	}}
}
