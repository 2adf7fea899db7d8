package meter

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

var (
	// openHostLog makes the log that all meters of host time share.
	openHostLog = sync.OnceValues(func() (*gpulog.Writer, error) {
		log, err := gpulog.NewWriter(gpulog.WriterOptions{})
		hostLog.Store(log)
		return log, err
	})
	hostLog atomic.Pointer[gpulog.Writer] // nil unless that has made one

	lastRegionID atomic.Uint64
)

func closeHostLog() error {
	if log := hostLog.Load(); log != nil {
		return log.Close()
	}
	return nil
}

// hostMeter measures host time in Go alone.
type hostMeter struct {
	log    *gpulog.Writer
	region gpulog.Region // the running reading, or else the last

	// epoch is a recent time. The time since it takes one reading of a clock, where time.Now takes two.
	epoch time.Time

	step    int64 // for the next reading to stop
	hasStep bool

	attribute *gpulog.Batch // used again for each, so that none allocates a batch
}

// epochLife is how soon a step of the wall clock shows in the start of new readings.
const epochLife = time.Second

func newHostMeter(name string) (hostMeter, error) {
	log, err := openHostLog()
	if err != nil {
		return hostMeter{}, err
	}
	return hostMeter{log: log, region: gpulog.Region{Name: log.RegionName(name)}}, nil
}

type parentKey struct{}

// parent is a running reading, and the span that its context had when the reading was put there.
type parent struct {
	id   uint64
	span trace.SpanID
}

func (m *hostMeter) asParent(ctx context.Context) context.Context {
	span := trace.SpanContextFromContext(ctx).SpanID()
	return context.WithValue(ctx, parentKey{}, parent{id: m.region.ID, span: span})
}

func (m *hostMeter) start(ctx context.Context) {
	r := &m.region
	*r = gpulog.Region{Name: r.Name, ID: lastRegionID.Add(1), Count: 1}
	adopt(ctx, r)

	sinceEpoch := time.Since(m.epoch)
	if sinceEpoch > epochLife {
		m.epoch = time.Now()
		sinceEpoch = 0
	}
	r.Start = m.epoch.UnixNano() + int64(sinceEpoch)

	// Its children end before it does, and the exporter must know by then which trace they belong to.
	if r.ID&gpulog.InSampledTrace != 0 {
		r.End = r.Start
		r.Flags = gpulog.RegionOpen
		m.log.WriteRegion(r)
	}
}

// adopt makes a region the child of the reading or the span that ctx got last.
func adopt(ctx context.Context, r *gpulog.Region) {
	caller := trace.SpanContextFromContext(ctx)
	outer, nested := ctx.Value(parentKey{}).(parent)
	r.Parent = outer.id

	readingCameLast := nested && outer.span == caller.SpanID()
	switch {
	case readingCameLast:
		r.ID |= outer.id & (gpulog.InTrace | gpulog.InSampledTrace)
	case caller.IsValid():
		r.Trace = caller.TraceID()
		r.Span = caller.SpanID()
		r.ID |= gpulog.InTrace
		if caller.IsSampled() {
			r.ID |= gpulog.InSampledTrace
		}
	}
}

func (m *hostMeter) stop() {
	r := &m.region
	r.End = m.epoch.UnixNano() + int64(time.Since(m.epoch))
	r.Flags = gpulog.HasHostTime
	if m.hasStep {
		r.Step = m.step
		r.Flags |= gpulog.HasStep
		m.hasStep = false
	}
	m.log.WriteRegion(r)
}

func (m *hostMeter) setStep(step int64) {
	m.step = step
	m.hasStep = true
}

func (m *hostMeter) setAttribute(key, value string) {
	if m.attribute == nil {
		m.attribute = &gpulog.Batch{Notes: make([]gpulog.Note, 1)}
	}
	m.attribute.Notes[0] = gpulog.Note{Region: m.region.ID, Key: key, Value: value}
	m.log.Write(m.attribute)
}

func (m *hostMeter) hasReading() bool { return m.region.Flags&gpulog.HasHostTime != 0 }

func (m *hostMeter) seconds() float64 {
	return float64(m.region.End-m.region.Start) / float64(time.Second)
}
